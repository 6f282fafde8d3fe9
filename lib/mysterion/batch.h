/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mysterion bitsliced across a batch of blocks, for any word_t (see
 * bits.h).  Each lane holds eight blocks.
 *
 * The state is 32 slices.  Slice 8i + c has row i of column c: that bit of
 * sub-block b of a lane's block j is at position 8b + j.  So the S-box and the
 * L-box only combine whole slices, and ShiftColumns rotates their lanes.
 *
 * The state does not fit in registers, so it is worked on a column at a time.
 * Without a barrier after each column, the compiler would try to keep it all, and
 * spill copies of it that are slow and that nothing wipes.
 */
#ifndef LIB_MYSTERION_BATCH_H
#define LIB_MYSTERION_BATCH_H

#include "bits.h"

#define LANES		(sizeof(word_t) / sizeof(u32))
#define LANE_BLOCKS	8
#define BATCH		(LANES * LANE_BLOCKS)

union batch {
	word_t slice[MYSTERION_SLICES];
	u32 lane[MYSTERION_SLICES][LANES];
};

struct column {
	word_t row[MYSTERION_ROWS];
};

static __always_inline struct column get_column(const word_t *slice, int c)
{
	return (struct column){ { slice[c], slice[8 + c], slice[16 + c], slice[24 + c] } };
}

static __always_inline void put_column(word_t *slice, int c, struct column a)
{
	for_each_unrolled(i, MYSTERION_ROWS)
		slice[8 * i + c] = a.row[i];
}

static __always_inline struct column add(struct column a, struct column b)
{
	for_each_unrolled(i, MYSTERION_ROWS)
		a.row[i] ^= b.row[i];
	return a;
}

/* @a * x^@power, which takes one XOR for each factor of x or of 1/x */
static __always_inline struct column times_x(struct column a, int power)
{
	const word_t *w = a.row;

	for_each_unrolled(i, power)
		a = (struct column){ { w[1], w[2], w[3] ^ w[0], w[0] } };
	for_each_unrolled(i, -power)
		a = (struct column){ { w[3], w[0], w[1], w[2] ^ w[3] } };
	return a;
}

/* The L-box keeps this many columns in registers, if the includer has them to spare. */
#ifndef HELD_COLUMNS
#define HELD_COLUMNS 0
#endif

struct lbox {
	word_t *slice;
	struct column held[MYSTERION_COLUMNS];
};

static __always_inline struct column tapped(const struct lbox *l, int n, int distance)
{
	int c = tap(n, distance);

	return c < HELD_COLUMNS ? l->held[c] : get_column(l->slice, c);
}

static __always_inline struct column tap_pair(const struct lbox *l, int n, int distance)
{
	return add(tapped(l, n, distance), tapped(l, n, MYSTERION_COLUMNS - distance));
}

/* Horner's rule, as 5 = x^8, 3 = x^4, 8 = x^3 and f = x^-3 */
static __always_inline void lbox_step(struct lbox *l, int n)
{
	struct column sum = times_x(tapped(l, n, 4), 4);

	sum = times_x(add(sum, tap_pair(l, n, 2)), 1);
	sum = times_x(add(sum, tap_pair(l, n, 1)), 6);
	sum = times_x(add(sum, tap_pair(l, n, 3)), -3);
	sum = add(sum, tapped(l, n, 0));
	if (n < HELD_COLUMNS)
		l->held[n] = sum;
	put_column(l->slice, n, sum);
}

static __always_inline void lbox(word_t *slice, bool enc)
{
	struct lbox l = { .slice = slice };

	for_each_unrolled(c, HELD_COLUMNS)
		l.held[c] = get_column(slice, c);
	for_each_unrolled(i, MYSTERION_COLUMNS) {
		lbox_step(&l, lbox_step_number(i, enc));
		barrier();	/* against spills */
	}
}

/* Column c moves on by c / 2 sub-blocks. */
static __always_inline struct column shift_column(struct column a, int c, bool enc)
{
	int by = 8 * (enc ? c / 2 : 4 - c / 2);

	if (c < 2)
		return a;
	for_each_unrolled(i, MYSTERION_ROWS)
		a.row[i] = ror_lanes(a.row[i], by);
	return a;
}

static __always_inline struct column add_key(struct column a, int c, const u32 *key)
{
	for_each_unrolled(i, MYSTERION_ROWS)
		a.row[i] ^= splat(key[8 * i + c]);
	return a;
}

/* All that lies between two L-boxes, or before the first or after the last */
static __always_inline void encrypt_columns(word_t *slice, const u32 *key,
					    bool shift, bool substitute)
{
	for_each_unrolled(c, MYSTERION_COLUMNS) {
		struct column a = get_column(slice, c);

		if (shift)
			a = shift_column(a, c, true);
		a = add_key(a, c, key);
		if (substitute)
			sbox(a.row);
		put_column(slice, c, a);
		barrier();	/* against spills */
	}
}

static __always_inline void decrypt_columns(word_t *slice, const u32 *key,
					    bool shift, bool substitute)
{
	for_each_unrolled(c, MYSTERION_COLUMNS) {
		struct column a = get_column(slice, c);

		if (substitute)
			inverse_sbox(a.row);
		a = add_key(a, c, key);
		if (shift)
			a = shift_column(a, c, false);
		put_column(slice, c, a);
		barrier();	/* against spills */
	}
}

static noinline_for_stack void encrypt_slices(const struct mysterion_ecb_key *key,
					      word_t *slice)
{
	encrypt_columns(slice, key->slices[0], false, true);
	for (int r = 1; ; r++) {
		lbox(slice, true);
		if (r == MYSTERION_ROUNDS)
			break;
		encrypt_columns(slice, key->slices[r], true, true);
	}
	encrypt_columns(slice, key->slices[MYSTERION_ROUNDS], true, false);
}

static noinline_for_stack void decrypt_slices(const struct mysterion_ecb_key *key,
					      word_t *slice)
{
	decrypt_columns(slice, key->slices[MYSTERION_ROUNDS], true, false);
	for (int r = MYSTERION_ROUNDS - 1; ; r--) {
		lbox(slice, false);
		if (!r)
			break;
		decrypt_columns(slice, key->slices[r], true, true);
	}
	decrypt_columns(slice, key->slices[0], false, true);
}

/* Transpose the 32 x 32 bits in each lane, a few words at a time. */
static noinline_for_stack void transpose(word_t *slice)
{
	for (int c = 0; c < MYSTERION_COLUMNS; c++) {
		struct column a = get_column(slice, c);

		exchange(a.row, MYSTERION_ROWS, 2, 16);
		exchange(a.row, MYSTERION_ROWS, 1, 8);
		put_column(slice, c, a);
	}
	for (word_t *row = slice; row < slice + MYSTERION_SLICES; row += MYSTERION_COLUMNS) {
		exchange(row, MYSTERION_COLUMNS, 4, 4);
		exchange(row, MYSTERION_COLUMNS, 2, 2);
		exchange(row, MYSTERION_COLUMNS, 1, 1);
	}
}

/* Where sub-block @b of block @n lies, before and after the transpositions */
static __always_inline u32 *sub_block(union batch *batch, size_t n, int b)
{
	return &batch->lane[LANE_BLOCKS * b + n / LANES][n % LANES];
}

static __always_inline void crypt_batches(const struct mysterion_ecb_key *key, u8 *dst,
					  const u8 *src, size_t blocks, bool enc)
{
	/* What a partial batch leaves unused is processed too, but never stored. */
	union batch batch = {};

	while (blocks) {
		size_t count = min_t(size_t, blocks, BATCH);

		for (size_t n = 0; n < count; n++, src += MYSTERION_BLOCK_SIZE) {
			for_each_unrolled(b, MYSTERION_SUB_BLOCKS)
				*sub_block(&batch, n, b) = get_unaligned_be32(src + 4 * b);
		}
		transpose(batch.slice);
		if (enc)
			encrypt_slices(key, batch.slice);
		else
			decrypt_slices(key, batch.slice);
		transpose(batch.slice);
		for (size_t n = 0; n < count; n++, dst += MYSTERION_BLOCK_SIZE) {
			for_each_unrolled(b, MYSTERION_SUB_BLOCKS)
				put_unaligned_be32(*sub_block(&batch, n, b), dst + 4 * b);
		}
		blocks -= count;
	}
	memzero_explicit(&batch, sizeof(batch));
}

#endif /* LIB_MYSTERION_BATCH_H */
