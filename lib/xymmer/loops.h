/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inner loops of Multimix and Xymmer: all that a back end has to provide.
 *
 * Each exists as NAME_generic() in loops_generic.c and in each back end's assembly,
 * and is called through xymmer_loop().  They work on whole 64-byte units,
 * which are a block of Xymmer's output or a pair of Multimix's blocks, and
 * know nothing of padding or of the mode.  Data may have any alignment, @dst
 * is @src (perhaps mapped twice) or does not overlap it, and a count is at least
 * 1 unless noted.
 */
#ifndef LIB_XYMMER_LOOPS_H
#define LIB_XYMMER_LOOPS_H

#include "../../arch/dispatch.h"
#include "../../arch/xymmer_index.h"
#include "g512.h"

#define MULTIMIX_BLOCK_SIZE	32
#define MULTIMIX_PAIR_SIZE	(2 * MULTIMIX_BLOCK_SIZE)
#define MULTIMIX_MASK_ROUNDS	4

#define XYMMER_BLOCK_SIZE	G512_SIZE

/* The two masks that one state of G512 gives, in MASK_SLOT() order. */
struct multimix_masks {
	u32 word[G512_WORDS];
} __aligned(8);

/* Input to hash and to copy; @copy may be @src.  The assembly knows this layout. */
struct multimix_run {
	u8 *copy;
	const u8 *src;
	size_t pairs;
};

/*
 * Zero a few bytes that are aligned for u64, even if nothing reads them.  memset()
 * and memzero_explicit() are calls, each of which adds 1% to a small sector.
 */
static __always_inline void clear_words(void *start, size_t size)
{
	u64 *words = start;

#pragma GCC unroll 8
	for (size_t i = 0; i < size / sizeof(*words); i++)
		WRITE_ONCE(words[i], 0);
	barrier();
}

static __always_inline void clear_unit(void *unit)
{
	clear_words(unit, G512_SIZE);
}

#define DECLARE_XYMMER_LOOP(...)	DECLARE_LOOP(XYMMER_BACKENDS, __VA_ARGS__)
#define xymmer_loop(...)		call_loop(XYMMER_BACKENDS, __VA_ARGS__)
#define xymmer_region(...)		call_in_region(XYMMER_BACKENDS, __VA_ARGS__)

/*
 * @sum = @start + the F-128 terms of @head || @tail under stored masks.  The
 * input comes in two runs because Mystrium's wide branch has a gap in memory.
 * @tail_pairs may be 0, and @sum may be @start.
 */
DECLARE_XYMMER_LOOP(multimix_pairs, struct g512_state *sum,
		    const struct g512_state *start, const struct multimix_masks *masks,
	     const u8 *head, size_t head_pairs,
	     const u8 *tail, size_t tail_pairs);

/*
 * The same for @count runs, each of which is also copied.  What is hashed is
 * exactly what is copied, even if the source changes meanwhile.
 */
DECLARE_XYMMER_LOOP(multimix_copy_pairs, struct g512_state *sum,
		    const struct g512_state *start, const struct multimix_masks *masks,
	     const struct multimix_run *runs, size_t count);

/*
 * @sum += the F-128 terms of @src, fused with making their masks.  @masks is
 * the state that masks the first pair, and advances once for each pair.
 */
DECLARE_XYMMER_LOOP(multimix_pairs_rolling, struct g512_state *sum,
		    struct g512_state *masks, const u8 *src, size_t pairs);

/* Store the masks of @pairs pairs, and advance @state as above. */
DECLARE_XYMMER_LOOP(multimix_make_masks, struct multimix_masks *masks,
		    struct g512_state *state, size_t pairs);

/* @dst = @src + @digest and @src - @digest, on eight big-endian 64-bit words */
DECLARE_XYMMER_LOOP(multimix_add, u8 *dst, const u8 *src,
		    const struct g512_state *digest);
DECLARE_XYMMER_LOOP(multimix_sub, u8 *dst, const u8 *src,
		    const struct g512_state *digest);

/*
 * @dst = @src ^ (FF(@q, @j) || FF(@q, @j + 1) || ...), within one stage.  A @j of
 * 32 starts the next stage first: @q becomes FF(@q, 32), and the output begins
 * at index 0.  @blocks may be 0, to do only that.
 */
DECLARE_XYMMER_LOOP(xymmer_xor_blocks, u8 *dst, const u8 *src, size_t blocks,
		    struct g512_state *q, unsigned int j);

/*
 * Only in FUSED_BACKENDS: xymmer_xor_blocks(), and meanwhile @sum += the F-128 terms
 * of as many pairs from @earlier, which is FUSED_LAG blocks or more before @dst.
 * @blocks is 0 or 3 modulo 4.
 */
FUSED_BACKENDS(DECLARE_ONE_LOOP, xymmer_xor_and_hash, u8 *dst, const u8 *src, size_t blocks,
	       struct g512_state *q, unsigned int j, struct g512_state *sum,
	       const struct multimix_masks *masks, const u8 *earlier)
#define FUSED_LAG 4

/* Put the masks of @state in the order in which they are stored. */
void multimix_store_masks(struct multimix_masks *masks,
			  const struct g512_state *state);

/* @sum += the F-128 term of the first block of a pair that has no second. */
void multimix_lone_block(struct g512_state *sum,
			 const struct multimix_masks *masks, const u8 *src);

/* @term = the F-128 term of the 32 bytes at @src, as block 0 or 1 of a pair */
void multimix_block_term(struct g512_state *term, const struct multimix_masks *masks,
			 int block, const u8 *src);

#endif /* LIB_XYMMER_LOOPS_H */
