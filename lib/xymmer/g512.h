/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * G512, the permutation under Multimix's masks and Xymmer's output: section 3
 * of "Mystrium: Wide Block Encryption Efficient on Entry-Level Processors" by
 * Amiri Eliasi, Ghosh and Daemen.
 */
#ifndef LIB_XYMMER_G512_H
#define LIB_XYMMER_G512_H

#include "../../port/base.h"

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

static __always_inline u64 g512_join(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

/*
 * x = d + old and z = L(x), for the two pairs of words that mix together.
 *
 * READ_ONCE() is for speed: it keeps the older half of the state in memory, so
 * that the newer half fits the registers of a 32-bit ARM.
 */
static __always_inline void g512_mix(u64 *z, const u64 *old, u64 d0, u64 d4)
{
	u64 old0 = READ_ONCE(old[0]);
	u64 old4 = READ_ONCE(old[2]);
	u32 x0 = upper_32_bits(old0) + upper_32_bits(d0);
	u32 x1 = lower_32_bits(old0) + lower_32_bits(d0);
	u32 x4 = upper_32_bits(old4) + upper_32_bits(d4);
	u32 x5 = lower_32_bits(old4) + lower_32_bits(d4);

	z[0] = g512_join(x0 + (x4 + x5), x1 + (x4 + x5));
	z[2] = g512_join(x4 + (x0 + x1), x5 + (x0 + x1));
}

/*
 * One round, Algorithm 5, on half-states of four pairs: (@q, @old) becomes
 * (@z, @q), so callers swap the halves' roles and move nothing.  @z may be @old.
 */
static __always_inline void g512_round(u64 *z, const u64 *q, const u64 *old)
{
	u64 q01 = q[0], q23 = q[1], q45 = q[2], q67 = q[3];

	g512_mix(&z[0], &old[0],
		 mul_u32_u32(upper_32_bits(q01), upper_32_bits(q45)),
		 mul_u32_u32(upper_32_bits(q23), upper_32_bits(q67)));
	g512_mix(&z[1], &old[1],
		 mul_u32_u32(lower_32_bits(q01), lower_32_bits(q45)),
		 mul_u32_u32(lower_32_bits(q23), lower_32_bits(q67)));
}

/* @out = G512[2](@in), which may be the same state */
static __always_inline void g512_double_round(struct g512_state *out,
					      const struct g512_state *in)
{
	g512_round(&out->w[4], &in->w[0], &in->w[4]);
	g512_round(&out->w[0], &out->w[4], &in->w[0]);
}

/* G512[@rounds], for an even number of rounds */
void g512_permute(struct g512_state *s, unsigned int rounds);

#endif /* LIB_XYMMER_G512_H */
