// SPDX-License-Identifier: GPL-2.0-only
/*
 * The inner loops in portable C.  A 32-bit ARM kernel runs these whenever NEON
 * is absent or not allowed, so they are written for a CPU with few registers.
 */
#include "bulk.h"

#define FF_ROUNDS	6
#define ENC_STEP	251

static __always_inline u32 masked_word(const struct multimix_masks *masks,
				       const u8 *pair, int block, int i)
{
	return get_unaligned_be32(pair + MULTIMIX_BLOCK_SIZE * block + 4 * i) +
	       masks->word[multimix_mask_slot(block, i)];
}

/* @z += F-128(block + mask), for block 0 or 1 of @pair: Algorithm 13 */
static __always_inline void f128(u64 z[8], const struct multimix_masks *masks,
				 const u8 *pair, int block)
{
	u32 x0 = masked_word(masks, pair, block, 0);
	u32 x1 = masked_word(masks, pair, block, 1);
	u32 x2 = masked_word(masks, pair, block, 2);
	u32 x3 = masked_word(masks, pair, block, 3);
	u32 y0 = masked_word(masks, pair, block, 4);
	u32 y1 = masked_word(masks, pair, block, 5);
	u32 y2 = masked_word(masks, pair, block, 6);
	u32 y3 = masked_word(masks, pair, block, 7);

	z[0] += mul_u32_u32(x0, y0);
	z[1] += mul_u32_u32(x1, y1);
	z[2] += mul_u32_u32(x2, y2);
	z[3] += mul_u32_u32(x3, y3);
	z[4] += mul_u32_u32((x0 + x1) + x2, y1 + (y2 + y3));
	z[5] += mul_u32_u32(x1 + (x2 + x3), (y2 + y3) + y0);
	z[6] += mul_u32_u32((x2 + x3) + x0, y3 + (y0 + y1));
	z[7] += mul_u32_u32(x3 + (x0 + x1), (y0 + y1) + y2);
}

void multimix_lone_block(struct g512_state *sum,
			 const struct multimix_masks *masks, const u8 *src)
{
	f128(sum->w, masks, src, 0);
}

static void add_pairs(struct g512_state *sum, const struct multimix_masks *masks,
		      const u8 *src, size_t pairs)
{
	for (; pairs; pairs--, masks++, src += MULTIMIX_PAIR_SIZE) {
		f128(sum->w, masks, src, 0);
		f128(sum->w, masks, src, 1);
	}
}

void multimix_pairs_generic(struct g512_state *sum,
			    const struct g512_state *start,
			    const struct multimix_masks *masks,
			    const u8 *head, size_t head_pairs,
			    const u8 *tail, size_t tail_pairs)
{
	*sum = *start;
	add_pairs(sum, masks, head, head_pairs);
	add_pairs(sum, masks + head_pairs, tail, tail_pairs);
}

void multimix_store_masks(struct multimix_masks *masks,
			  const struct g512_state *state)
{
	for (unsigned int i = 0; i < G512_WORDS; i++)
		masks->word[multimix_mask_slot(i / 8, i % 8)] = g512_word(state, i);
}

void multimix_pairs_rolling_generic(struct g512_state *sum,
				    struct g512_state *masks,
				    const u8 *src, size_t pairs)
{
	struct multimix_masks stored;

	for (; pairs; pairs--, src += MULTIMIX_PAIR_SIZE) {
		multimix_store_masks(&stored, masks);
		add_pairs(sum, &stored, src, 1);
		g512_permute(masks, MULTIMIX_MASK_ROUNDS);
	}
	memzero_explicit(&stored, sizeof(stored));
}

void multimix_add_generic(u8 *dst, const u8 *src, const struct g512_state *digest)
{
	for (size_t i = 0; i < ARRAY_SIZE(digest->w); i++, src += 8, dst += 8)
		put_unaligned_be64(get_unaligned_be64(src) + digest->w[i], dst);
}

void multimix_sub_generic(u8 *dst, const u8 *src, const struct g512_state *digest)
{
	for (size_t i = 0; i < ARRAY_SIZE(digest->w); i++, src += 8, dst += 8)
		put_unaligned_be64(get_unaligned_be64(src) - digest->w[i], dst);
}

void xymmer_next_stage_generic(struct g512_state *next, const struct g512_state *q)
{
	u8 out[XYMMER_BLOCK_SIZE] = {};

	xymmer_xor_blocks_generic(out, out, 1, q, XYMMER_STAGE_BLOCKS);
	for (size_t i = 0; i < ARRAY_SIZE(next->w); i++)
		next->w[i] = get_unaligned_be64(&out[8 * i]);
	memzero_explicit(out, sizeof(out));
}

void xymmer_xor_blocks_generic(u8 *dst, const u8 *src, size_t blocks,
			       const struct g512_state *q, unsigned int j)
{
	u32 t[G512_WORDS] __uninitialized;
	u32 w[G512_WORDS] __uninitialized;
	int i;

	for (i = 8; i < G512_WORDS; i++)
		t[i] = g512_word(q, i);
	for (; blocks; blocks--, j++) {
		for (i = 0; i < 4; i++) {
			t[i] = g512_word(q, i) + ENC_STEP * (j + 1);
			t[i + 4] = g512_word(q, i + 4) + (u32)(1ULL << j);
		}
		memcpy(w, t, sizeof(w));
		for (i = 0; i < FF_ROUNDS; i += 2)
			g512_double_round(w);
		for (i = 0; i < G512_WORDS; i++, src += 4, dst += 4)
			put_unaligned_be32(get_unaligned_be32(src) ^ t[i] ^ w[i], dst);
	}
	memzero_explicit(t, sizeof(t));
	memzero_explicit(w, sizeof(w));
}
