/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer, a deck function: it turns a key and a sequence of strings into as
 * much output as is wanted.  Section 6 of the paper.
 *
 * Its key and its input state are Multimix's.  To get Xymmer(M0; M1):
 *
 *	multimix_setkey(), multimix_init()
 *	xymmer_update() for each piece of M0, xymmer_end_string()
 *	xymmer_update() for each piece of M1, xymmer_end_string()
 *	xymmer_output(), then xymmer_xor() for each piece of output
 *
 * The input state can take further strings afterwards.  The caller wipes both
 * it and the stream.  Nothing here allocates or sleeps.
 */
#ifndef LIB_XYMMER_H
#define LIB_XYMMER_H

#include "multimix.h"

#define XYMMER_STAGE_SIZE (XYMMER_STAGE_BLOCKS * XYMMER_BLOCK_SIZE)

/**
 * struct xymmer_stream - a place in the output
 * @q: the state of the current stage
 * @used: how many of the stage's bytes are behind us, up to all of them
 */
struct xymmer_stream {
	struct g512_state q;
	unsigned int used;
};

/* Append to the current string. */
void xymmer_update(const struct multimix_key *key, struct multimix_state *state,
		   const u8 *data, size_t len);

/* End the current string, which may be empty, and start the next. */
void xymmer_end_string(const struct multimix_key *key,
		       struct multimix_state *state);

/*
 * Set @stream to byte @offset of the output, which takes one FF call for every
 * 2048 bytes skipped.  Gives -EINVAL if no string has been ended, or if bytes
 * have been appended since.
 */
int xymmer_output(const struct multimix_key *key,
		  const struct multimix_state *state,
		  struct xymmer_stream *stream, u64 offset);

/* @dst = @src ^ the next @len bytes of output.  @dst may be @src. */
void xymmer_xor(const struct multimix_key *key, struct xymmer_stream *stream,
		u8 *dst, const u8 *src, size_t len);

#define XYMMER_DIGEST_SIZE	32
#define XYMMER_IV_SIZE		32

/* As a keyed hash: end the one string, give its first output, and wipe @state. */
void xymmer_hash_final(const struct multimix_key *key, struct multimix_state *state,
		       u8 digest[XYMMER_DIGEST_SIZE]);

/* As a stream cipher: set @stream to the start of Xymmer(@iv; empty string). */
void xymmer_cipher_init(const struct multimix_key *key, struct xymmer_stream *stream,
			const u8 iv[XYMMER_IV_SIZE]);

/* The rest is for modes that open their own SIMD regions. */

/* Start the output that follows from the Multimix digest in @stream->q. */
static inline void xymmer_stream_start(struct xymmer_stream *stream)
{
	/* The digest is a stage without output, so it counts as used up. */
	stream->used = XYMMER_STAGE_SIZE;
}

/* As xymmer_xor(). */
void xymmer_stream_xor(struct xymmer_stream *stream, u8 *dst, const u8 *src,
		       size_t len, enum backend backend);

/* As xymmer_xor(), for one or more whole blocks of a stream at a block's start. */
static __always_inline void xymmer_stream_xor_blocks(struct xymmer_stream *stream,
						     u8 *dst, const u8 *src,
						     size_t blocks, enum backend backend)
{
	unsigned int j = stream->used / XYMMER_BLOCK_SIZE;

	do {
		unsigned int first = j % XYMMER_STAGE_BLOCKS;
		size_t n = min_t(size_t, blocks, XYMMER_STAGE_BLOCKS - first);

		xymmer_loop(backend, xymmer_xor_blocks, dst, src, n,
			    &stream->q, j);
		dst += n * XYMMER_BLOCK_SIZE;
		src += n * XYMMER_BLOCK_SIZE;
		blocks -= n;
		j = first + n;
	} while (blocks);
	stream->used = j * XYMMER_BLOCK_SIZE;
}

/* Whether xymmer_fused_pass() is there, and is faster for @blocks than two passes */
#define xymmer_can_fuse(backend, blocks) (backend_is_in(FUSED_BACKENDS, backend) && (blocks) >= 12)

/* xymmer_stream_xor_blocks(), and @sum += the F-128 terms of the result under @masks */
void xymmer_fused_pass(struct xymmer_stream *stream, u8 *dst, const u8 *src, size_t blocks,
		       struct g512_state *sum, const struct multimix_masks *masks,
		       enum backend backend);

/* xymmer_stream_xor(), and then multimix_update() on the result */
void xymmer_xor_and_update(const struct multimix_key *key, struct xymmer_stream *stream,
			   struct multimix_state *state, u8 *dst, const u8 *src, size_t len,
			   enum backend backend);

#endif /* LIB_XYMMER_H */
