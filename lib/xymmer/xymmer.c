// SPDX-License-Identifier: GPL-2.0-or-later
/* Xymmer: Algorithm 11, from any offset and in pieces of any size. */
#include "xymmer.h"

/* XOR with bytes that lie within one block of output. */
static void xor_part_of_block(struct xymmer_stream *stream, u8 *dst,
			      const u8 *src, size_t len, enum backend backend)
{
	size_t offset = stream->used % XYMMER_BLOCK_SIZE;
	u8 block[XYMMER_BLOCK_SIZE] __aligned(8) __uninitialized;

	clear_unit(block);
	xymmer_stream_xor_blocks(stream, block, block, 1, backend);
	crypto_xor_cpy(dst, src, &block[offset], len);
	clear_unit(block);

	/* The next call makes this block again, so no keystream is kept. */
	stream->used -= XYMMER_BLOCK_SIZE - offset - len;
}

void xymmer_stream_xor(struct xymmer_stream *stream, u8 *dst, const u8 *src,
		       size_t len, enum backend backend)
{
	while (len) {
		size_t offset = stream->used % XYMMER_BLOCK_SIZE;
		size_t n;

		if (offset || len < XYMMER_BLOCK_SIZE) {
			n = min_t(size_t, len, XYMMER_BLOCK_SIZE - offset);
			xor_part_of_block(stream, dst, src, n, backend);
		} else {
			n = len - len % XYMMER_BLOCK_SIZE;
			xymmer_stream_xor_blocks(stream, dst, src,
						 n / XYMMER_BLOCK_SIZE, backend);
		}
		dst += n;
		src += n;
		len -= n;
	}
}

#if ANY_BACKEND(FUSED_BACKENDS)

/* checkpatch-ignore: COMPLEX_MACRO (these are links of a chain) */
#define FUSED_IF(name, ...) backend == BACKEND_##name ? xymmer_xor_and_hash_##name(__VA_ARGS__) :

static __always_inline void fused_pass(struct xymmer_stream *stream, u8 *dst, const u8 *src,
				       size_t blocks, struct g512_state *sum,
				       const struct multimix_masks *masks, enum backend backend)
{
	size_t made = 0, hashed = 0;

	for (size_t n; made < blocks; made += n) {
		unsigned int j = stream->used / XYMMER_BLOCK_SIZE, first = j % XYMMER_STAGE_BLOCKS;
		size_t at = made * XYMMER_BLOCK_SIZE;

		n = min_t(size_t, blocks - made, XYMMER_STAGE_BLOCKS - first);
		if (made < FUSED_LAG || n < 3) {
			n = min_t(size_t, n, FUSED_LAG);
			xymmer_stream_xor_blocks(stream, dst + at, src + at, n, backend);
			continue;
		}
		if (n % 4 != 3)
			n -= n % 4;
		FUSED_BACKENDS(FUSED_IF, dst + at, src + at, n, &stream->q, j, sum, masks + hashed,
			       dst + hashed * XYMMER_BLOCK_SIZE) (void)0;
		stream->used = (first + n) * XYMMER_BLOCK_SIZE;
		hashed += n;
	}
	xymmer_loop(backend, multimix_pairs, sum, sum, masks + hashed,
		    dst + hashed * XYMMER_BLOCK_SIZE, blocks - hashed, NULL, 0);
}

#define PASS_IF(name, ...) backend == BACKEND_##name ? fused_pass(__VA_ARGS__, BACKEND_##name) :

/* A copy for each back end, which then calls its loops without asking again */
void xymmer_fused_pass(struct xymmer_stream *stream, u8 *dst, const u8 *src, size_t blocks,
		       struct g512_state *sum, const struct multimix_masks *masks,
		       enum backend backend)
{
	FUSED_BACKENDS(PASS_IF, stream, dst, src, blocks, sum, masks) (void)0;
}

#endif

void xymmer_xor_and_update(const struct multimix_key *key, struct xymmer_stream *stream,
			   struct multimix_state *state, u8 *dst, const u8 *src, size_t len,
			   enum backend backend)
{
	while (xymmer_can_fuse(backend, len / XYMMER_BLOCK_SIZE) &&
	       stream->used % XYMMER_BLOCK_SIZE == 0) {
		size_t blocks = len / XYMMER_BLOCK_SIZE;
		const struct multimix_masks *masks = multimix_next_masks(key, state, &blocks);

		if (!masks)
			break;
		xymmer_fused_pass(stream, dst, src, blocks, &state->sum, masks, backend);
		state->position += blocks * XYMMER_BLOCK_SIZE;
		dst += blocks * XYMMER_BLOCK_SIZE;
		src += blocks * XYMMER_BLOCK_SIZE;
		len -= blocks * XYMMER_BLOCK_SIZE;
	}
	xymmer_stream_xor(stream, dst, src, len, backend);
	multimix_update(key, state, dst, len, backend);
}

void xymmer_update(const struct multimix_key *key, struct multimix_state *state,
		   const u8 *data, size_t len)
{
	for (size_t n; len; data += n, len -= n) {
		n = min_t(size_t, len, SIMD_MAX_BYTES);
		xymmer_region(key->backend, multimix_update, key, state, data, n);
	}
}

void xymmer_end_string(const struct multimix_key *key,
		       struct multimix_state *state)
{
	xymmer_region(key->backend, multimix_end_string, key, state);
}

static void next_stage(struct xymmer_stream *stream, enum backend backend)
{
	xymmer_loop(backend, xymmer_xor_blocks, NULL, NULL, 0, &stream->q,
		    XYMMER_STAGE_BLOCKS);
}

int xymmer_output(const struct multimix_key *key,
		  const struct multimix_state *state,
		  struct xymmer_stream *stream, u64 offset)
{
	if (!state->position || state->position != state->string_start)
		return -EINVAL;

	multimix_digest(key, state, &stream->q);
	xymmer_stream_start(stream);
	while (offset) {
		xymmer_region(key->backend, next_stage, stream);
		stream->used = min_t(u64, offset, XYMMER_STAGE_SIZE);
		offset -= stream->used;
	}
	return 0;
}

void xymmer_xor(const struct multimix_key *key, struct xymmer_stream *stream,
		u8 *dst, const u8 *src, size_t len)
{
	for (size_t n; len; dst += n, src += n, len -= n) {
		n = min_t(size_t, len, SIMD_MAX_BYTES);
		xymmer_region(key->backend, xymmer_stream_xor, stream, dst, src, n);
	}
}

static void hash_final(const struct multimix_key *key, struct multimix_state *state,
		       u8 *digest, enum backend backend)
{
	static const u8 zeros[XYMMER_DIGEST_SIZE];
	struct xymmer_stream stream __uninitialized;

	multimix_end_string(key, state, backend);
	multimix_digest(key, state, &stream.q);
	xymmer_stream_start(&stream);
	xor_part_of_block(&stream, digest, zeros, XYMMER_DIGEST_SIZE, backend);
	clear_unit(&stream.q);
}

void xymmer_hash_final(const struct multimix_key *key, struct multimix_state *state,
		       u8 digest[XYMMER_DIGEST_SIZE])
{
	xymmer_region(key->backend, hash_final, key, state, digest);
	memzero_explicit(state, sizeof(*state));
}

static void cipher_init(const struct multimix_key *key, struct xymmer_stream *stream,
			const u8 *iv, enum backend backend)
{
	struct multimix_state state __uninitialized;

	multimix_init(key, &state);
	multimix_update(key, &state, iv, XYMMER_IV_SIZE, backend);
	multimix_end_string(key, &state, backend);
	multimix_end_string(key, &state, backend);
	multimix_digest(key, &state, &stream->q);
	xymmer_stream_start(stream);
	memzero_explicit(&state, sizeof(state));
}

void xymmer_cipher_init(const struct multimix_key *key, struct xymmer_stream *stream,
			const u8 iv[XYMMER_IV_SIZE])
{
	xymmer_region(key->backend, cipher_init, key, stream, iv);
}
