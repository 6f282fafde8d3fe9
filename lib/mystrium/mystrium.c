// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Mystrium: Algorithms 12 and 14.  With the tweak W, four Feistel rounds take
 * the plaintext T || U || V to the ciphertext X || Y || Z:
 *
 *	1.  L      = T + Multimix(U)
 *	2.  R      = U ^ Xymmer(W; L || V)
 *	3.  X || Z = (L || V) ^ Xymmer(W; R)
 *	4.  Y      = R + Multimix(X || Z)
 *
 * Decryption runs them from 4 to 1, and subtracts.  In both directions the body
 * takes two passes: a wide hash (round 2 or 4), and then the XOR with round 3's
 * stream and a hash of the result (round 4 or 2).
 *
 * The source may be a page that someone is writing to.  If two rounds saw
 * different values of a byte, the whole head would decrypt to noise.  So whatever
 * two rounds need is copied to the destination by the hash that reads it first.
 *
 * The rounds are written once, as the work on the head before, between and
 * after those two passes.  Two drivers supply the passes: a short one for a
 * contiguous disk sector, and one for any message in any pieces.  A back end may
 * also do all of a sector in its assembly; see arch/sector.h.
 *
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL,MULTISTATEMENT_MACRO_USE_DO_WHILE
 * checkpatch-ignore: TRAILING_SEMICOLON
 */
#include "mystrium.h"
#include "../../arch/sector.h"

#define BRANCH_SIZE	MYSTRIUM_BRANCH_SIZE
#define HEAD_SIZE	MYSTRIUM_HEAD_SIZE

static_assert(BRANCH_SIZE == MULTIMIX_PAIR_SIZE);
static_assert(BRANCH_SIZE == XYMMER_BLOCK_SIZE);
static_assert(MYSTRIUM_MIN_SECTOR_SIZE << (MYSTRIUM_SECTOR_SIZES - 1) <=
	      MULTIMIX_STORED_BYTES);
static_assert(MULTIMIX_STORED_BYTES <= SIMD_MAX_BYTES);

#define TERM_AT(term)	((int)offsetof(struct mystrium_length_terms, term))
#define MASKS_AT	((int)offsetof(struct mystrium_key, multimix.masks))

static_assert(offsetof(struct mystrium_key, narrow) == 0);
static_assert(TERM_AT(plain) == WIDE_PLAIN && WIDE_PLAIN - MASKS_AT == NARROW_PLAIN);
static_assert(TERM_AT(negated) == WIDE_NEGATED && WIDE_NEGATED - MASKS_AT == NARROW_NEGATED);
static_assert(TERM_AT(padded) == WIDE_PADDED && WIDE_PADDED - MASKS_AT == NARROW_PADDED);

static void set_length_terms(const struct multimix_key *key, size_t len,
			     const struct g512_state *padding, struct mystrium_length_terms *terms)
{
	multimix_length_term(key, 0, len, &terms->plain);
	multimix_length_term(key, MULTIMIX_PAIR_SIZE, len, &terms->tweaked);
	for (size_t i = 0; i < ARRAY_SIZE(padding->w); i++) {
		terms->negated.w[i] = -terms->plain.w[i];
		terms->padded.w[i] = terms->tweaked.w[i] + padding->w[i];
	}
}

int mystrium_setkey(struct mystrium_key *key, const u8 *raw, size_t len,
		    enum backend backend)
{
	int err = multimix_setkey(&key->multimix, raw, len, backend);
	struct g512_state padding;

	if (err)
		return err;

	multimix_length_term(&key->multimix, 0, MYSTRIUM_IV_SIZE, &padding);
	set_length_terms(&key->multimix, BRANCH_SIZE, &padding, &key->narrow);
	for (int i = 0; i < MYSTRIUM_SECTOR_SIZES; i++)
		set_length_terms(&key->multimix, (MYSTRIUM_MIN_SECTOR_SIZE << i) - BRANCH_SIZE,
				 &padding, &key->wide[i]);
	clear_unit(&padding);
	return 0;
}

/* The rounds.  @in and @out are the heads of the input and the output, or one head. */

static __always_inline u8 *left(struct mystrium_rounds *r)
{
	return &r->tweak_and_left[MULTIMIX_PAIR_SIZE];
}

static __always_inline struct g512_state *digest(struct mystrium_rounds *r)
{
	return &r->stream.q;
}

/* Start Multimix(W; ...). */
static void hash_tweak(const struct mystrium_key *key, struct multimix_state *hash,
		       const u8 *tweak, size_t tweak_len, enum backend backend)
{
	multimix_init(&key->multimix, hash);
	multimix_update(&key->multimix, hash, tweak, tweak_len, backend);
	multimix_end_string(&key->multimix, hash, backend);
}

/* digest = Multimix(U) */
static __always_inline void hash_u(const struct mystrium_key *key,
				   struct mystrium_rounds *r, const u8 *u, enum backend backend)
{
	xymmer_loop(backend, multimix_pairs, digest(r), &key->narrow.plain,
		    key->multimix.masks, u, 1, NULL, 0);
}

/* A short tweak encodes to one block, which puts R astride two pairs. */
static noinline_for_stack void hash_short_tweak_and_r(const struct mystrium_key *key,
						      struct mystrium_rounds *r,
						      size_t tweak_len, enum backend backend)
{
	struct multimix_state hash;

	hash_tweak(key, &hash, r->tweak_and_left, tweak_len, backend);
	multimix_update(&key->multimix, &hash, r->right, BRANCH_SIZE, backend);
	multimix_end_string(&key->multimix, &hash, backend);
	multimix_digest(&key->multimix, &hash, digest(r));
	memzero_explicit(&hash, sizeof(hash));
}

/* digest = Multimix(W; R) */
static __always_inline void hash_tweak_and_r(const struct mystrium_key *key,
					     struct mystrium_rounds *r,
					     size_t tweak_len, enum backend backend)
{
	if (tweak_len < MULTIMIX_BLOCK_SIZE)
		hash_short_tweak_and_r(key, r, tweak_len, backend);
	else
		xymmer_loop(backend, multimix_pairs, digest(r),
			    &key->narrow.tweaked, key->multimix.masks,
				r->tweak_and_left, 1, r->right, 1);
}

/* Start the Xymmer stream that follows from the digest, and XOR a branch with it. */
static __always_inline void xor_branch(struct mystrium_rounds *r, u8 *dst,
				       const u8 *src, enum backend backend)
{
	xymmer_stream_start(&r->stream);
	xymmer_stream_xor_blocks(&r->stream, dst, src, 1, backend);
}

/* Encryption leaves U in @out. */
static __always_inline void rounds_before(const struct mystrium_key *key,
					  struct mystrium_rounds *r, u8 *out,
					  const u8 *in, bool enc, enum backend backend)
{
	if (!enc)
		return;

	/* L = T + Multimix(U) */
	if (out == in) {
		hash_u(key, r, in + BRANCH_SIZE, backend);
	} else {
		struct multimix_run u = { out + BRANCH_SIZE, in + BRANCH_SIZE, 1 };

		xymmer_loop(backend, multimix_copy_pairs, digest(r),
			    &key->narrow.plain, key->multimix.masks, &u, 1);
	}
	xymmer_loop(backend, multimix_add, left(r), in, digest(r));
}

/*
 * Takes the first pass's digest, and U or X from @out.  Leaves the stream ready
 * for the second pass.
 */
static __always_inline void rounds_between(const struct mystrium_key *key,
					   struct mystrium_rounds *r,
					   u8 *out, const u8 *in, size_t tweak_len,
					   bool enc, enum backend backend)
{
	/*
	 * Encryption: R = U ^ Xymmer(W; L || V)
	 * Decryption: R = Y - Multimix(X || Z)
	 */
	if (enc)
		xor_branch(r, r->right, out + BRANCH_SIZE, backend);
	else
		xymmer_loop(backend, multimix_sub, r->right, in + BRANCH_SIZE,
			    digest(r));

	/*
	 * Encryption: X = L ^ Xymmer(W; R)
	 * Decryption: L = X ^ Xymmer(W; R)
	 */
	hash_tweak_and_r(key, r, tweak_len, backend);
	xor_branch(r, enc ? out : left(r), enc ? left(r) : out, backend);
}

/* Takes the second pass's digest. */
static __always_inline void rounds_after(const struct mystrium_key *key,
					 struct mystrium_rounds *r, u8 *out,
					 bool enc, enum backend backend)
{
	if (enc) {
		/* Y = R + Multimix(X || Z) */
		xymmer_loop(backend, multimix_add, out + BRANCH_SIZE, r->right,
			    digest(r));
	} else {
		/* U = R ^ Xymmer(W; L || V), then T = L - Multimix(U) */
		xor_branch(r, out + BRANCH_SIZE, r->right, backend);
		hash_u(key, r, out + BRANCH_SIZE, backend);
		xymmer_loop(backend, multimix_sub, out, left(r), digest(r));
	}
}

/* Any message, in pieces */

/* Start the wide hash: Multimix(W; L || V) if @tweaked, else Multimix(X || Z). */
static void start_wide_hash(struct mystrium_state *state, bool tweaked, enum backend backend)
{
	const struct mystrium_key *key = state->key;
	struct mystrium_rounds *r = &state->rounds;

	if (tweaked)
		hash_tweak(key, &state->hash, r->tweak_and_left, state->tweak_len,
			   backend);
	else
		multimix_init(&key->multimix, &state->hash);
	multimix_update(&key->multimix, &state->hash,
			tweaked ? left(r) : state->head, BRANCH_SIZE, backend);
}

static void end_wide_hash(struct mystrium_state *state, enum backend backend)
{
	multimix_end_string(&state->key->multimix, &state->hash, backend);
	multimix_digest(&state->key->multimix, &state->hash, digest(&state->rounds));
}

static void begin(struct mystrium_state *state, enum backend backend)
{
	rounds_before(state->key, &state->rounds, state->head, state->head,
		      state->enc, backend);
	start_wide_hash(state, state->enc, backend);
}

static void turn(struct mystrium_state *state, enum backend backend)
{
	end_wide_hash(state, backend);
	rounds_between(state->key, &state->rounds, state->head, state->head,
		       state->tweak_len, state->enc, backend);
	start_wide_hash(state, !state->enc, backend);
}

static void copy_and_hash(struct mystrium_state *state, u8 *dst, const u8 *src,
			  size_t len, enum backend backend)
{
	const struct multimix_key *key = &state->key->multimix;

	if (dst == src)
		multimix_update(key, &state->hash, src, len, backend);
	else
		multimix_copy_and_update(key, &state->hash, dst, src, len, backend);
}

static void xor_and_hash(struct mystrium_state *state, u8 *data, size_t len, enum backend backend)
{
	xymmer_xor_and_update(&state->key->multimix, &state->rounds.stream, &state->hash,
			      data, data, len, backend);
}

static void finish(struct mystrium_state *state, enum backend backend)
{
	end_wide_hash(state, backend);
	rounds_after(state->key, &state->rounds, state->head, state->enc, backend);
}

static bool lengths_are_valid(size_t len, size_t tweak_len)
{
	return len >= MYSTRIUM_MIN_SIZE && tweak_len >= MYSTRIUM_MIN_TWEAK_SIZE &&
	       tweak_len <= MYSTRIUM_MAX_TWEAK_SIZE;
}

int mystrium_begin(struct mystrium_state *state, const struct mystrium_key *key,
		   u8 head[MYSTRIUM_HEAD_SIZE], size_t len,
		   const u8 *tweak, size_t tweak_len, bool enc)
{
	if (!lengths_are_valid(len, tweak_len))
		return -EINVAL;

	state->key = key;
	state->head = head;
	state->tweak_len = tweak_len;
	state->enc = enc;
	multimix_encode_short(state->rounds.tweak_and_left, tweak, tweak_len);
	xymmer_region(key->multimix.backend, begin, state);
	return 0;
}

noinline_for_stack void mystrium_first_pass(struct mystrium_state *state, u8 *dst,
					    const u8 *src, size_t len)
{
	for (size_t n; len; dst += n, src += n, len -= n) {
		n = min_t(size_t, len, SIMD_MAX_BYTES);
		xymmer_region(state->key->multimix.backend, copy_and_hash, state,
			      dst, src, n);
	}
}

/* Inlined, its region's buffer on arm64 would overfill crypt_any()'s frame. */
noinline_for_stack void mystrium_turn(struct mystrium_state *state)
{
	xymmer_region(state->key->multimix.backend, turn, state);
}

noinline_for_stack void mystrium_second_pass(struct mystrium_state *state, u8 *data,
					     size_t len)
{
	for (size_t n; len; data += n, len -= n) {
		n = min_t(size_t, len, SIMD_MAX_BYTES);
		xymmer_region(state->key->multimix.backend, xor_and_hash, state, data, n);
	}
}

void mystrium_finish(struct mystrium_state *state)
{
	xymmer_region(state->key->multimix.backend, finish, state);
	memzero_explicit(state, sizeof(*state));
}

/* A contiguous message */

static noinline_for_stack int crypt_any(const struct mystrium_key *key,
					u8 *dst, const u8 *src, size_t len,
					const u8 *tweak, size_t tweak_len, bool enc)
{
	struct mystrium_state state __uninitialized;
	u8 head[HEAD_SIZE] __uninitialized;

	if (!lengths_are_valid(len, tweak_len))
		return -EINVAL;

	snapshot(head, src, HEAD_SIZE);
	mystrium_begin(&state, key, head, len, tweak, tweak_len, enc);
	mystrium_first_pass(&state, dst + HEAD_SIZE, src + HEAD_SIZE, len - HEAD_SIZE);
	mystrium_turn(&state);
	mystrium_second_pass(&state, dst + HEAD_SIZE, len - HEAD_SIZE);
	mystrium_finish(&state);
	memcpy(dst, head, HEAD_SIZE);
	memzero_explicit(head, sizeof(head));
	return 0;
}

/* A sector's wide hash is one call, since the key has its masks and length term. */
static __always_inline void hash_sector(const struct mystrium_key *key,
					struct mystrium_rounds *r, int size_index,
					const u8 *sector, size_t body_blocks,
					bool tweaked, enum backend backend)
{
	const struct mystrium_length_terms *terms = &key->wide[size_index];

	xymmer_loop(backend, multimix_pairs, digest(r),
		    tweaked ? &terms->tweaked : &terms->plain,
			key->multimix.masks,
			tweaked ? r->tweak_and_left : sector, tweaked ? 2 : 1,
			sector + HEAD_SIZE, body_blocks);
}

/* The first of them if out of place, which leaves the body and any X in @dst */
static __always_inline void copy_and_hash_sector(const struct mystrium_key *key,
						 struct mystrium_rounds *r,
						 int size_index, u8 *dst, const u8 *src,
						 size_t body_blocks, bool tweaked, enum backend backend)
{
	const struct mystrium_length_terms *terms = &key->wide[size_index];
	const struct multimix_run runs[] = {
		tweaked ? (struct multimix_run){ r->tweak_and_left, r->tweak_and_left, 2 } :
			  (struct multimix_run){ dst, src, 1 },
		{ dst + HEAD_SIZE, src + HEAD_SIZE, body_blocks },
	};

	xymmer_loop(backend, multimix_copy_pairs, digest(r),
		    tweaked ? &terms->tweaked : &terms->plain,
			key->multimix.masks, runs, ARRAY_SIZE(runs));
}

static __always_inline int size_index_of(size_t len)
{
	return ilog2(len / MYSTRIUM_MIN_SECTOR_SIZE);
}

static __always_inline void sector_by_loops(const struct mystrium_key *key,
					    u8 *dst, const u8 *src, size_t len,
					    const u8 *tweak, bool enc, enum backend backend)
{
	size_t body_blocks = (len - HEAD_SIZE) / XYMMER_BLOCK_SIZE;
	struct mystrium_rounds r __uninitialized;
	int size_index = size_index_of(len);

	/* As multimix_encode_short() */
	memcpy(r.tweak_and_left, tweak, MYSTRIUM_IV_SIZE);
	clear_words(&r.tweak_and_left[MYSTRIUM_IV_SIZE], MULTIMIX_PAIR_SIZE - MYSTRIUM_IV_SIZE);
	r.tweak_and_left[MYSTRIUM_IV_SIZE] = MYSTRIUM_IV_SIZE;

	rounds_before(key, &r, dst, src, enc, backend);
	if (dst == src)
		hash_sector(key, &r, size_index, src, body_blocks, enc, backend);
	else
		copy_and_hash_sector(key, &r, size_index, dst, src, body_blocks,
				     enc, backend);
	rounds_between(key, &r, dst, src, MYSTRIUM_IV_SIZE, enc, backend);
	xymmer_stream_xor_blocks(&r.stream, dst + HEAD_SIZE, dst + HEAD_SIZE, body_blocks, backend);
	hash_sector(key, &r, size_index, dst, body_blocks, !enc, backend);
	rounds_after(key, &r, dst, enc, backend);

	clear_unit(left(&r));
	clear_unit(r.right);
	clear_unit(digest(&r));
}

/* Out of line, so that the way to the assembly sets up no large frame */
static noinline_for_stack void encrypt_by_loops(const struct mystrium_key *key, u8 *dst,
						const u8 *src, size_t len, const u8 *tweak,
						enum backend backend)
{
	sector_by_loops(key, dst, src, len, tweak, true, backend);
}

static noinline_for_stack void decrypt_by_loops(const struct mystrium_key *key, u8 *dst,
						const u8 *src, size_t len, const u8 *tweak,
						enum backend backend)
{
	sector_by_loops(key, dst, src, len, tweak, false, backend);
}

#define DECLARE_SECTOR(name, direction)							\
	asmlinkage void mystrium_##direction##_sector_##name(				\
		u8 *dst, const u8 *src, size_t len, const u8 *tweak,			\
		const struct multimix_masks *masks, const struct mystrium_length_terms *wide);
SECTOR_BACKENDS(DECLARE_SECTOR, encrypt)
SECTOR_BACKENDS(DECLARE_SECTOR, decrypt)

#define RETURN_IF_DONE_BY(name, ...)						\
	if (backend == BACKEND_##name)						\
		return enc ? mystrium_encrypt_sector_##name(__VA_ARGS__) :	\
			     mystrium_decrypt_sector_##name(__VA_ARGS__);

static __always_inline void crypt_sector(const struct mystrium_key *key,
					 u8 *dst, const u8 *src, size_t len,
					 const u8 *tweak, bool enc, enum backend backend)
{
	SECTOR_BACKENDS(RETURN_IF_DONE_BY, dst, src, len, tweak, key->multimix.masks,
			&key->wide[size_index_of(len)])
	if (enc)
		encrypt_by_loops(key, dst, src, len, tweak, backend);
	else
		decrypt_by_loops(key, dst, src, len, tweak, backend);
}

static __always_inline bool is_sector(size_t len, size_t tweak_len)
{
	size_t sizes = MYSTRIUM_MIN_SECTOR_SIZE * ((1 << MYSTRIUM_SECTOR_SIZES) - 1);

	return tweak_len == MYSTRIUM_IV_SIZE && (len & sizes) && !(len & (len - 1));
}

static __always_inline int crypt_message(const struct mystrium_key *key,
					 u8 *dst, const u8 *src, size_t len,
					 const u8 *tweak, size_t tweak_len, bool enc)
{
	if (!is_sector(len, tweak_len))
		return crypt_any(key, dst, src, len, tweak, tweak_len, enc);

	xymmer_region(key->multimix.backend, crypt_sector, key, dst, src, len, tweak, enc);
	return 0;
}

int mystrium_encrypt_message(const struct mystrium_key *key, u8 *dst, const u8 *src,
			     size_t len, const u8 *tweak, size_t tweak_len)
{
	return crypt_message(key, dst, src, len, tweak, tweak_len, true);
}

int mystrium_decrypt_message(const struct mystrium_key *key, u8 *dst, const u8 *src,
			     size_t len, const u8 *tweak, size_t tweak_len)
{
	return crypt_message(key, dst, src, len, tweak, tweak_len, false);
}
