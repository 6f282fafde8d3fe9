// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The inner loops in portable C.  A 32-bit ARM kernel runs these whenever NEON
 * is absent or not allowed, so they are written for a CPU with few registers.
 */
#include "loops.h"

/*
 * Sectors are aligned, and on some CPUs code that knows so is far faster.  There
 * each loop is compiled twice, and @aligned says which this is.
 */
static __always_inline bool both_aligned(const void *a, const void *b)
{
	return !UNALIGNED_WORDS_ARE_FAST && !(((uintptr_t)a | (uintptr_t)b) % sizeof(long));
}

#define assume_aligned(p, aligned) ((aligned) ? __builtin_assume_aligned(p, sizeof(long)) : (p))

/* RV64GC has no instruction for this, and there swab64() takes nearly twice as many. */
static __always_inline u64 reverse_bytes(u64 x)
{
	if (sizeof(long) < sizeof(x) || UNALIGNED_WORDS_ARE_FAST)
		return swab64(x);
	x = (x & 0x00ff00ff00ff00ff) << 8 | (x >> 8 & 0x00ff00ff00ff00ff);
	x = (x & 0x0000ffff0000ffff) << 16 | (x >> 16 & 0x0000ffff0000ffff);
	return x << 32 | x >> 32;
}

static __always_inline u32 masked_word(const struct multimix_masks *masks,
				       const u8 *words, int block, int i, bool aligned)
{
	u32 word;

	if (aligned && sizeof(long) == sizeof(u64))
		word = reverse_bytes(get_unaligned_le64(assume_aligned(words + i / 2 * 8, true))) >>
		       (i % 2 ? 0 : 32);
	else
		word = get_unaligned_be32((const u8 *)assume_aligned(words, aligned) + 4 * i);
	return word + masks->word[MASK_SLOT(block, i)];
}

/*
 * @z += F-128(block + mask), for @words as block 0 or 1 of a pair: Algorithm 13.
 *
 * The order of the steps and the barrier are for speed.  Without the barrier
 * GCC tries to keep @z in registers across blocks, and spills everything.
 */
static __always_inline void f128(u64 z[8], const struct multimix_masks *masks,
				 const u8 *words, int block, bool aligned)
{
	u32 x0 = masked_word(masks, words, block, 0, aligned);
	u32 y0 = masked_word(masks, words, block, 4, aligned);
	u32 x1 = masked_word(masks, words, block, 1, aligned);
	u32 y1 = masked_word(masks, words, block, 5, aligned);
	u32 x2, y2, x3, y3;

	z[0] += mul_u32_u32(x0, y0);
	z[1] += mul_u32_u32(x1, y1);

	x2 = masked_word(masks, words, block, 2, aligned);
	y2 = masked_word(masks, words, block, 6, aligned);
	x3 = masked_word(masks, words, block, 3, aligned);
	y3 = masked_word(masks, words, block, 7, aligned);
	z[2] += mul_u32_u32(x2, y2);
	z[3] += mul_u32_u32(x3, y3);

	z[4] += mul_u32_u32((x0 + x1) + x2, y1 + (y2 + y3));
	z[7] += mul_u32_u32(x3 + (x0 + x1), (y0 + y1) + y2);
	z[5] += mul_u32_u32(x1 + (x2 + x3), (y2 + y3) + y0);
	z[6] += mul_u32_u32((x2 + x3) + x0, y3 + (y0 + y1));
	barrier();
}

void multimix_lone_block(struct g512_state *sum,
			 const struct multimix_masks *masks, const u8 *src)
{
	f128(sum->w, masks, src, 0, false);
}

void multimix_block_term(struct g512_state *term, const struct multimix_masks *masks,
			 int block, const u8 *src)
{
	clear_unit(term);
	f128(term->w, masks, src, block, false);
}

static __always_inline void f128_pairs(struct g512_state *sum, const struct multimix_masks *masks,
				       const u8 *src, size_t pairs, bool aligned)
{
	for (; pairs; pairs--, masks++, src += MULTIMIX_PAIR_SIZE) {
		f128(sum->w, masks, src, 0, aligned);
		f128(sum->w, masks, src + MULTIMIX_BLOCK_SIZE, 1, aligned);
	}
}

static void add_pairs(struct g512_state *sum, const struct multimix_masks *masks,
		      const u8 *src, size_t pairs)
{
	if (both_aligned(src, NULL))
		f128_pairs(sum, masks, src, pairs, true);
	else
		f128_pairs(sum, masks, src, pairs, false);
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

void multimix_copy_pairs_generic(struct g512_state *sum,
				 const struct g512_state *start,
				 const struct multimix_masks *masks,
				 const struct multimix_run *runs, size_t count)
{
	*sum = *start;
	for (; count; count--, masks += runs->pairs, runs++) {
		snapshot(runs->copy, runs->src, runs->pairs * MULTIMIX_PAIR_SIZE);
		add_pairs(sum, masks, runs->copy, runs->pairs);
	}
}

void multimix_store_masks(struct multimix_masks *masks,
			  const struct g512_state *state)
{
#pragma GCC unroll 8
	for (unsigned int i = 0; i < G512_WORDS; i += 2) {
		u64 w = state->w[i / 2];

		masks->word[MASK_SLOT(i / 8, i % 8)] = upper_32_bits(w);
		masks->word[MASK_SLOT(i / 8, i % 8 + 1)] = lower_32_bits(w);
	}
}

void multimix_make_masks_generic(struct multimix_masks *masks,
				 struct g512_state *state, size_t pairs)
{
	for (; pairs; pairs--, masks++) {
		multimix_store_masks(masks, state);
		g512_permute(state, MULTIMIX_MASK_ROUNDS);
	}
}

void multimix_pairs_rolling_generic(struct g512_state *sum,
				    struct g512_state *masks,
				    const u8 *src, size_t pairs)
{
	struct multimix_masks stored;

	for (; pairs; pairs--, src += MULTIMIX_PAIR_SIZE) {
		multimix_make_masks_generic(&stored, masks, 1);
		add_pairs(sum, &stored, src, 1);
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

static __always_inline u64 add_to_both_words(u64 pair, u32 x)
{
	return g512_join(upper_32_bits(pair) + x, lower_32_bits(pair) + x);
}

/* The two terms of FF(q, j) = t ^ G512[6](t), where t = q + Enc(j): Algorithm 10 */
struct ff_terms {
	struct g512_state t;
	struct g512_state permuted;
};

/* Enc() is zero in the second half, which the caller has copied from @q. */
static __always_inline void ff(struct ff_terms *ff, const struct g512_state *q,
			       unsigned int j)
{
	u32 multiple = ENC_STEP * (j + 1);
	u32 power = 1ULL << j;

	ff->t.w[0] = add_to_both_words(READ_ONCE(q->w[0]), multiple);
	ff->t.w[1] = add_to_both_words(READ_ONCE(q->w[1]), multiple);
	ff->t.w[2] = add_to_both_words(READ_ONCE(q->w[2]), power);
	ff->t.w[3] = add_to_both_words(READ_ONCE(q->w[3]), power);
	g512_double_round(&ff->permuted, &ff->t);
	g512_double_round(&ff->permuted, &ff->permuted);
	g512_double_round(&ff->permuted, &ff->permuted);
}

static __always_inline u64 ff_pair(const struct ff_terms *ff, int i)
{
	return ff->permuted.w[i] ^ READ_ONCE(ff->t.w[i]);
}

static __always_inline void xor_block(u8 *dst, const u8 *src, const struct ff_terms *ff,
				      bool aligned)
{
	dst = assume_aligned(dst, aligned);
	src = assume_aligned(src, aligned);
#pragma GCC unroll 8
	for (int i = 0; i < G512_WORDS / 2; i++)
		put_unaligned_le64(get_unaligned_le64(src + 8 * i) ^ reverse_bytes(ff_pair(ff, i)),
				   dst + 8 * i);
}

void xymmer_xor_blocks_generic(u8 *dst, const u8 *src, size_t blocks,
			       struct g512_state *q, unsigned int j)
{
	struct ff_terms terms __uninitialized;

	if (j == XYMMER_STAGE_BLOCKS) {
		terms.t = *q;
		ff(&terms, q, j);
#pragma GCC unroll 8
		for (int i = 0; i < G512_WORDS / 2; i++)
			q->w[i] = ff_pair(&terms, i);
		j = 0;
	}

	terms.t = *q;
	for (; blocks; blocks--, j++, src += XYMMER_BLOCK_SIZE, dst += XYMMER_BLOCK_SIZE) {
		ff(&terms, q, j);
		if (both_aligned(dst, src))
			xor_block(dst, src, &terms, true);
		else
			xor_block(dst, src, &terms, false);
	}
	memzero_explicit(&terms, sizeof(terms));
}
