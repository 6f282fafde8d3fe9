// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Xymmer-SANSE.  With the header H = nonce || associated data || 00:
 *
 *	T = Xymmer(H; P || 02), or Xymmer(H) if P is empty
 *	C = P ^ Xymmer(H; T || 03)
 *
 * A message in pieces hashes H once, and both calls go on from that state.  For a
 * disk sector H is one pair, and the key has the term that ends P, so each hash is
 * a single step.
 *
 * The source may be a page that someone is writing to.  Encryption copies it as it
 * hashes, and then XORs the copy, so that the tag is always that of the ciphertext.
 */
#include "sanse.h"

static_assert(SANSE_MIN_SECTOR_SIZE << (SANSE_SECTOR_SIZES - 1) <= MULTIMIX_STORED_BYTES);

/* The byte that ends each kind of string */
enum frame {
	FRAME_HEADER = 0,
	FRAME_TEXT = 2,
	FRAME_TAG = 3,
};

static void end_frame(const struct multimix_key *key, struct multimix_state *hash, u8 frame,
		      enum backend backend)
{
	multimix_update(key, hash, &frame, sizeof(frame), backend);
	multimix_end_string(key, hash, backend);
}

static int verdict(const u8 *tag, const u8 *right_tag)
{
	return crypto_memneq(tag, right_tag, SANSE_TAG_SIZE) ? -EBADMSG : 0;
}

int sanse_setkey(struct sanse_key *key, const u8 *raw, size_t len, enum backend backend)
{
	int err = multimix_setkey(&key->multimix, raw, len, backend);
	struct multimix_state hash;

	if (err)
		return err;

	for (int i = 0; i < SANSE_SECTOR_SIZES; i++) {
		multimix_init(&key->multimix, &hash);
		hash.string_start = MULTIMIX_PAIR_SIZE;
		hash.position = hash.string_start + (SANSE_MIN_SECTOR_SIZE << i);
		end_frame(&key->multimix, &hash, FRAME_TEXT, BACKEND_generic);
		multimix_digest(&key->multimix, &hash, &key->sector_ends[i]);
	}
	memzero_explicit(&hash, sizeof(hash));
	return 0;
}

/* Any message, in pieces */

static void start_output(struct sanse_state *state, const struct multimix_state *hash)
{
	multimix_digest(state->key, hash, &state->stream.q);
	xymmer_stream_start(&state->stream);
}

static void end_header(struct sanse_state *state, enum backend backend)
{
	end_frame(state->key, &state->header, FRAME_HEADER, backend);
	state->text = state->header;
}

static void make_tag(struct sanse_state *state, u8 tag[SANSE_TAG_SIZE], enum backend backend)
{
	static const u8 zeros[SANSE_TAG_SIZE];

	if (state->text.position != state->text.string_start)
		end_frame(state->key, &state->text, FRAME_TEXT, backend);
	start_output(state, &state->text);
	xymmer_stream_xor(&state->stream, tag, zeros, SANSE_TAG_SIZE, backend);
}

static void start_keystream(struct sanse_state *state, enum backend backend)
{
	multimix_update(state->key, &state->header, state->tag, SANSE_TAG_SIZE, backend);
	end_frame(state->key, &state->header, FRAME_TAG, backend);
	start_output(state, &state->header);
}

static void copy_and_hash(struct sanse_state *state, u8 *dst, const u8 *src, size_t len,
			  enum backend backend)
{
	if (dst == src)
		multimix_update(state->key, &state->text, src, len, backend);
	else
		multimix_copy_and_update(state->key, &state->text, dst, src, len, backend);
}

static void turn(struct sanse_state *state, enum backend backend)
{
	make_tag(state, state->tag, backend);
	start_keystream(state, backend);
}

static void begin_decryption(struct sanse_state *state, enum backend backend)
{
	end_header(state, backend);
	start_keystream(state, backend);
}

static void xor_and_hash(struct sanse_state *state, u8 *dst, const u8 *src, size_t len,
			 enum backend backend)
{
	xymmer_xor_and_update(state->key, &state->stream, &state->text, dst, src, len, backend);
}

void sanse_begin(struct sanse_state *state, const struct sanse_key *key,
		 const u8 nonce[SANSE_NONCE_SIZE])
{
	state->key = &key->multimix;
	multimix_init(state->key, &state->header);
	/* It is only buffered, and so needs no region. */
	multimix_update(state->key, &state->header, nonce, SANSE_NONCE_SIZE, BACKEND_generic);
}

void sanse_associate(struct sanse_state *state, const u8 *ad, size_t len)
{
	xymmer_update(state->key, &state->header, ad, len);
}

/* On arm64 a region has a large buffer, which would overfill the frame of a caller. */
noinline_for_stack void sanse_begin_encryption(struct sanse_state *state)
{
	xymmer_region(state->key->backend, end_header, state);
}

noinline_for_stack void sanse_first_pass(struct sanse_state *state, u8 *dst, const u8 *src,
					 size_t len)
{
	for (size_t n; len; dst += n, src += n, len -= n) {
		n = min_t(size_t, len, SIMD_MAX_BYTES);
		xymmer_region(state->key->backend, copy_and_hash, state, dst, src, n);
	}
}

noinline_for_stack void sanse_turn(struct sanse_state *state)
{
	xymmer_region(state->key->backend, turn, state);
}

void sanse_second_pass(struct sanse_state *state, u8 *data, size_t len)
{
	xymmer_xor(state->key, &state->stream, data, data, len);
}

void sanse_finish(struct sanse_state *state, u8 tag[SANSE_TAG_SIZE])
{
	memcpy(tag, state->tag, SANSE_TAG_SIZE);
	memzero_explicit(state, sizeof(*state));
}

noinline_for_stack void sanse_begin_decryption(struct sanse_state *state,
					       const u8 tag[SANSE_TAG_SIZE])
{
	snapshot(state->tag, tag, SANSE_TAG_SIZE);
	xymmer_region(state->key->backend, begin_decryption, state);
}

noinline_for_stack void sanse_decrypt_piece(struct sanse_state *state, u8 *dst, const u8 *src,
					    size_t len)
{
	for (size_t n; len; dst += n, src += n, len -= n) {
		n = min_t(size_t, len, SIMD_MAX_BYTES);
		xymmer_region(state->key->backend, xor_and_hash, state, dst, src, n);
	}
}

noinline_for_stack int sanse_verify(struct sanse_state *state)
{
	int err;

	xymmer_region(state->key->backend, make_tag, state, state->right_tag);
	err = verdict(state->tag, state->right_tag);
	memzero_explicit(state, sizeof(*state));
	return err;
}

/* A contiguous message */

static noinline_for_stack void encrypt_any(const struct sanse_key *key,
					   const struct sanse_header *header,
					   u8 *dst, const u8 *src, size_t len, u8 *tag)
{
	struct sanse_state state __uninitialized;

	sanse_begin(&state, key, header->nonce);
	sanse_associate(&state, header->ad, header->ad_len);
	sanse_begin_encryption(&state);
	sanse_first_pass(&state, dst, src, len);
	sanse_turn(&state);
	sanse_second_pass(&state, dst, len);
	sanse_finish(&state, tag);
}

static noinline_for_stack int decrypt_any(const struct sanse_key *key,
					  const struct sanse_header *header,
					  u8 *dst, const u8 *src, size_t len, const u8 *tag)
{
	struct sanse_state state __uninitialized;

	sanse_begin(&state, key, header->nonce);
	sanse_associate(&state, header->ad, header->ad_len);
	sanse_begin_decryption(&state, tag);
	sanse_decrypt_piece(&state, dst, src, len);
	return sanse_verify(&state);
}

/* A sector's strings, as ValueLengthEncode() leaves them, and the output that follows */
struct sector {
	u8 header[MULTIMIX_PAIR_SIZE] __aligned(8);
	u8 tag[XYMMER_BLOCK_SIZE] __aligned(8);
	struct xymmer_stream stream;
};

static __always_inline const struct g512_state *end_of(const struct sanse_key *key, size_t len)
{
	return &key->sector_ends[ilog2(len / SANSE_MIN_SECTOR_SIZE)];
}

static __always_inline void encode_header(struct sector *s, const struct sanse_header *header)
{
	const size_t len = SANSE_NONCE_SIZE + SANSE_SECTOR_AD_SIZE;

	memcpy(s->header, header->nonce, SANSE_NONCE_SIZE);
	snapshot(s->header + SANSE_NONCE_SIZE, header->ad, SANSE_SECTOR_AD_SIZE);
	clear_words(s->header + len, sizeof(s->header) - len);
	s->header[len] = FRAME_HEADER;
	s->header[len + 1] = len + 1;
}

/* From the digest of (H; P || 02) in the stream */
static __always_inline void make_sector_tag(struct sector *s, u8 *block, enum backend backend)
{
	clear_unit(block);
	xymmer_stream_start(&s->stream);
	xymmer_stream_xor_blocks(&s->stream, block, block, 1, backend);
}

static __always_inline void start_sector_keystream(const struct sanse_key *key, struct sector *s,
						   enum backend backend)
{
	static const struct g512_state zero;
	const struct multimix_masks *masks = key->multimix.masks;

	clear_words(s->tag + SANSE_TAG_SIZE, sizeof(s->tag) - SANSE_TAG_SIZE);
	s->tag[SANSE_TAG_SIZE] = FRAME_TAG;
	s->tag[SANSE_TAG_SIZE + 1] = SANSE_TAG_SIZE + 1;
	xymmer_loop(backend, multimix_pairs, &s->stream.q, &zero, masks, s->header, 1, NULL, 0);
	multimix_lone_block(&s->stream.q, masks + 1, s->tag);
	xymmer_stream_start(&s->stream);
}

static __always_inline void wipe_sector(struct sector *s)
{
	clear_unit(s->header);
	clear_unit(s->tag);
	clear_unit(&s->stream.q);
}

static __always_inline void encrypt_sector(const struct sanse_key *key,
					   const struct sanse_header *header, u8 *dst,
					   const u8 *src, size_t len, u8 *tag, enum backend backend)
{
	size_t blocks = len / XYMMER_BLOCK_SIZE;
	struct sector s __uninitialized;

	encode_header(&s, header);
	if (dst == src) {
		xymmer_loop(backend, multimix_pairs, &s.stream.q, end_of(key, len),
			    key->multimix.masks, s.header, 1, src, blocks);
	} else {
		const struct multimix_run runs[] = { { s.header, s.header, 1 }, { dst, src, blocks } };

		xymmer_loop(backend, multimix_copy_pairs, &s.stream.q, end_of(key, len),
			    key->multimix.masks, runs, ARRAY_SIZE(runs));
	}
	make_sector_tag(&s, s.tag, backend);
	start_sector_keystream(key, &s, backend);
	xymmer_stream_xor_blocks(&s.stream, dst, dst, blocks, backend);
	memcpy(tag, s.tag, SANSE_TAG_SIZE);
	wipe_sector(&s);
}

static __always_inline void decrypt_sector(const struct sanse_key *key,
					   const struct sanse_header *header, u8 *dst,
					   const u8 *src, size_t len, const u8 *tag, int *err,
					   enum backend backend)
{
	const struct multimix_masks *masks = key->multimix.masks;
	size_t blocks = len / XYMMER_BLOCK_SIZE;
	struct sector s __uninitialized;

	encode_header(&s, header);
	snapshot(s.tag, tag, SANSE_TAG_SIZE);
	start_sector_keystream(key, &s, backend);
	if (xymmer_can_fuse(backend, blocks)) {
		struct g512_state sum __uninitialized;

		xymmer_loop(backend, multimix_pairs, &sum, end_of(key, len), masks, s.header, 1,
			    NULL, 0);
		xymmer_fused_pass(&s.stream, dst, src, blocks, &sum, masks + 1, backend);
		s.stream.q = sum;
		clear_unit(&sum);
	} else {
		xymmer_stream_xor_blocks(&s.stream, dst, src, blocks, backend);
		xymmer_loop(backend, multimix_pairs, &s.stream.q, end_of(key, len), masks,
			    s.header, 1, dst, blocks);
	}
	make_sector_tag(&s, s.header, backend);
	*err = verdict(s.tag, s.header);
	wipe_sector(&s);
}

static __always_inline bool is_sector(const struct sanse_header *header, size_t len)
{
	return header->ad_len == SANSE_SECTOR_AD_SIZE && is_power_of_2(len) &&
	       len >= SANSE_MIN_SECTOR_SIZE && len < SANSE_MIN_SECTOR_SIZE << SANSE_SECTOR_SIZES;
}

void sanse_encrypt(const struct sanse_key *key, const struct sanse_header *header,
		   u8 *dst, const u8 *src, size_t len, u8 tag[SANSE_TAG_SIZE])
{
	if (is_sector(header, len))
		xymmer_region(key->multimix.backend, encrypt_sector, key, header, dst, src, len, tag);
	else
		encrypt_any(key, header, dst, src, len, tag);
}

int sanse_decrypt(const struct sanse_key *key, const struct sanse_header *header,
		  u8 *dst, const u8 *src, size_t len, const u8 tag[SANSE_TAG_SIZE])
{
	int err;

	if (!is_sector(header, len))
		return decrypt_any(key, header, dst, src, len, tag);
	xymmer_region(key->multimix.backend, decrypt_sector, key, header, dst, src, len, tag, &err);
	return err;
}
