/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * G512, the permutation under Multimix's masks and Xymmer's output: section 3
 * of "Mystrium: Wide Block Encryption Efficient on Entry-Level Processors" by
 * Amiri Eliasi, Ghosh and Daemen.
 */
#ifndef LIB_G512_H
#define LIB_G512_H

#include "base.h"

#define G512_SIZE	64
#define G512_WORDS	16

/*
 * The words q[0..15] in pairs: q[2i] is the high half of w[i].  A Multimix
 * digest is eight 64-bit sums that Xymmer reads in just that way, so it has
 * this type too.
 */
struct g512_state {
	u64 w[G512_WORDS / 2];
};

static __always_inline u32 g512_word(const struct g512_state *s, unsigned int i)
{
	return i % 2 ? lower_32_bits(s->w[i / 2]) : upper_32_bits(s->w[i / 2]);
}

/* The words i, i + 1, i + 4 and i + 5 of a round, which mix only together. */
static __always_inline void g512_half_round(u32 z[8], const u32 q[8], int i)
{
	u64 d0 = mul_u32_u32(q[i / 2], q[i / 2 + 4]);
	u64 d4 = mul_u32_u32(q[i / 2 + 2], q[i / 2 + 6]);
	u32 x0 = z[i] + upper_32_bits(d0);
	u32 x1 = z[i + 1] + lower_32_bits(d0);
	u32 x4 = z[i + 4] + upper_32_bits(d4);
	u32 x5 = z[i + 5] + lower_32_bits(d4);

	z[i] = x0 + (x4 + x5);
	z[i + 1] = x1 + (x4 + x5);
	z[i + 4] = x4 + (x0 + x1);
	z[i + 5] = x5 + (x0 + x1);
}

/* G512[2].  Two Feistel rounds leave both halves in place, so nothing moves. */
static __always_inline void g512_double_round(u32 q[G512_WORDS])
{
	g512_half_round(&q[8], &q[0], 0);
	g512_half_round(&q[8], &q[0], 2);
	g512_half_round(&q[0], &q[8], 0);
	g512_half_round(&q[0], &q[8], 2);
}

/* G512[@rounds], for an even number of rounds. */
void g512_permute(struct g512_state *s, unsigned int rounds);

#endif /* LIB_G512_H */
