// SPDX-License-Identifier: GPL-2.0-or-later
/* The modulus is p = 2^130 - 5, so what overflows the top limb comes back five times. */
#include "poly1305.h"

#define LIMBS	POLY1305_LIMBS
#define BITS	26
#define MASK	((1 << BITS) - 1)

static void split(u32 limbs[LIMBS], u64 low, u64 high)
{
	limbs[0] = low & MASK;
	limbs[1] = low >> 26 & MASK;
	limbs[2] = (low >> 52 | high << 12) & MASK;
	limbs[3] = high >> 14 & MASK;
	limbs[4] = high >> 40;
}

void poly1305_start(struct poly1305 *poly, const u8 key[POLY1305_BLOCK])
{
	split(poly->r, get_unaligned_le64(key) & 0x0ffffffc0fffffff,
	      get_unaligned_le64(key + 8) & 0x0ffffffc0ffffffc);
	memset(poly->sum, 0, sizeof(poly->sum));
}

/* sum = (sum + 2^128 + block) * r.  The sum's second limb may be left a little above 2^26. */
void poly1305_absorb(struct poly1305 *poly, const u8 *blocks, size_t len)
{
	u32 *sum = poly->sum, factor[LIMBS];

	for (; len; blocks += POLY1305_BLOCK, len -= POLY1305_BLOCK) {
		u64 column = 0;

		split(factor, get_unaligned_le64(blocks), get_unaligned_le64(blocks + 8));
		factor[4] |= 1 << 24;
		for (int i = 0; i < LIMBS; i++)
			factor[i] += sum[i];
		for (int i = 0; i < LIMBS; i++, column >>= BITS) {
			for (int j = 0; j <= i; j++)
				column += mul_u32_u32(factor[j], poly->r[i - j]);
			for (int j = i + 1; j < LIMBS; j++)
				column += mul_u32_u32(factor[j], 5 * poly->r[LIMBS + i - j]);
			sum[i] = column & MASK;
		}
		column = 5 * column + sum[0];
		sum[0] = column & MASK;
		sum[1] += column >> BITS;
	}
	memzero_explicit(factor, sizeof(factor));
}

void poly1305_finish(struct poly1305 *poly, u8 hash[POLY1305_BLOCK])
{
	u32 *sum = poly->sum, carry = 5;

	/* The sum is below 2p, and at least p just if adding 5 carries into bit 130. */
	for (int i = 0; i < LIMBS; i++)
		carry = (carry + sum[i]) >> BITS;
	/* Modulo 2^128, to subtract p is to add 5. */
	carry *= 5;
	for (int i = 0; i < LIMBS; i++, carry >>= BITS) {
		carry += sum[i];
		sum[i] = carry & MASK;
	}
	put_unaligned_le64(sum[0] | (u64)sum[1] << 26 | (u64)sum[2] << 52, hash);
	put_unaligned_le64(sum[2] >> 12 | (u64)sum[3] << 14 | (u64)sum[4] << 40, hash + 8);
	memzero_explicit(poly, sizeof(*poly));
}
