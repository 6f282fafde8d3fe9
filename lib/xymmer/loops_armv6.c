// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The inner loops on ARMv6.  The assembly in arch/armv6/ needs data that is aligned for
 * words, as sectors are.  Other data, and the making of masks, go to the portable C.
 */
#include "loops.h"

#if ANY_BACKEND(SCALAR_BACKENDS)

asmlinkage void multimix_copy_aligned_pairs(struct g512_state *sum, const struct g512_state *start,
					    const struct multimix_masks *masks,
					    const struct multimix_run *runs, size_t count);
asmlinkage void multimix_add_aligned(u8 *dst, const u8 *src, const struct g512_state *digest);
asmlinkage void multimix_sub_aligned(u8 *dst, const u8 *src, const struct g512_state *digest);
asmlinkage void xymmer_xor_aligned_blocks(u8 *dst, const u8 *src, size_t blocks,
					  struct g512_state *q, unsigned int j);

static bool both_aligned(const void *a, const void *b)
{
	return !(((uintptr_t)a | (uintptr_t)b) % sizeof(u32));
}

void multimix_pairs_armv6(struct g512_state *sum, const struct g512_state *start,
			  const struct multimix_masks *masks, const u8 *head, size_t head_pairs,
			  const u8 *tail, size_t tail_pairs)
{
	/* A run that is its own copy is not written to. */
	const struct multimix_run runs[] = {
		{ (u8 *)head, head, head_pairs },
		{ (u8 *)tail, tail, tail_pairs },
	};

	if (both_aligned(head, tail))
		multimix_copy_aligned_pairs(sum, start, masks, runs, tail_pairs ? 2 : 1);
	else
		multimix_pairs_generic(sum, start, masks, head, head_pairs, tail, tail_pairs);
}

void multimix_copy_pairs_armv6(struct g512_state *sum, const struct g512_state *start,
			       const struct multimix_masks *masks,
			       const struct multimix_run *runs, size_t count)
{
	bool aligned = true;

	for (size_t i = 0; i < count; i++)
		aligned &= both_aligned(runs[i].copy, runs[i].src);
	if (aligned)
		multimix_copy_aligned_pairs(sum, start, masks, runs, count);
	else
		multimix_copy_pairs_generic(sum, start, masks, runs, count);
}

void multimix_pairs_rolling_armv6(struct g512_state *sum, struct g512_state *masks,
				  const u8 *src, size_t pairs)
{
	multimix_pairs_rolling_generic(sum, masks, src, pairs);
}

void multimix_make_masks_armv6(struct multimix_masks *masks, struct g512_state *state,
			       size_t pairs)
{
	multimix_make_masks_generic(masks, state, pairs);
}

void multimix_add_armv6(u8 *dst, const u8 *src, const struct g512_state *digest)
{
	if (both_aligned(dst, src))
		multimix_add_aligned(dst, src, digest);
	else
		multimix_add_generic(dst, src, digest);
}

void multimix_sub_armv6(u8 *dst, const u8 *src, const struct g512_state *digest)
{
	if (both_aligned(dst, src))
		multimix_sub_aligned(dst, src, digest);
	else
		multimix_sub_generic(dst, src, digest);
}

void xymmer_xor_blocks_armv6(u8 *dst, const u8 *src, size_t blocks, struct g512_state *q,
			     unsigned int j)
{
	if (both_aligned(dst, src))
		xymmer_xor_aligned_blocks(dst, src, blocks, q, j);
	else
		xymmer_xor_blocks_generic(dst, src, blocks, q, j);
}

#endif
