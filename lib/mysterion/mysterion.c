// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Mysterion on one block, in four words.
 *
 * Each bit of a block has a sub-block b1 b0, a row i1 i0 and a column c2 c1 c0,
 * in binary.  Two of these seven digits choose its word, and five its position:
 *
 *		word	position
 *	loaded	b0 b1	i1 i0 c2 c1 c0
 *	rows	i1 i0	c0 c2 c1 b1 b0	for the S-box and the key
 *	pairs	c2 c1	c0 i1 i0 b1 b0	for the L-box and ShiftColumns
 *
 * Half of a pair is one column of all four sub-blocks, as a polynomial with a
 * nibble for each coefficient.  So a shift by 4 multiplies it by x.
 */
#include "mysterion.h"

typedef u32 word_t;
#define splat(x) (x)

#include "bits.h"

#define PAIRS (MYSTERION_COLUMNS / 2)

/* For row 0, with sub-block 0 in the top byte */
static const u32 round_constants[MYSTERION_ROUNDS + 1] = {
	0,
	0x8df2f48f, 0x39d4d83d, 0xb4262cb2, 0x61989369, 0xec6a67e6, 0x584c4b54,
	0xd5bebfdb, 0xc21316c1, 0x4fe1e24e, 0xfbc7cefc, 0x76353a73, 0xa38b85a8,
};

static __always_inline void load_rows(u32 w[MYSTERION_ROWS], const u8 *src)
{
	w[0] = snapshot_word(get_unaligned_be32(src));
	w[2] = snapshot_word(get_unaligned_be32(src + 4));
	w[1] = snapshot_word(get_unaligned_be32(src + 8));
	w[3] = snapshot_word(get_unaligned_be32(src + 12));
	exchange(w, 4, 2, 1);	/* c0 b1   i1 i0 c2 c1 b0 */
	exchange(w, 4, 2, 16);	/* i1 b1   c0 i0 c2 c1 b0 */
	exchange(w, 4, 1, 2);	/* i1 c1   c0 i0 c2 b1 b0 */
	exchange(w, 4, 1, 4);	/* i1 c2   c0 i0 c1 b1 b0 */
	exchange(w, 4, 1, 8);	/* i1 i0   c0 c2 c1 b1 b0 */
}

static __always_inline void store_rows(u8 *dst, u32 w[MYSTERION_ROWS])
{
	exchange(w, 4, 1, 8);
	exchange(w, 4, 1, 4);
	exchange(w, 4, 1, 2);
	exchange(w, 4, 2, 16);
	exchange(w, 4, 2, 1);
	put_unaligned_be32(w[0], dst);
	put_unaligned_be32(w[2], dst + 4);
	put_unaligned_be32(w[1], dst + 8);
	put_unaligned_be32(w[3], dst + 12);
}

/* From rows to pairs, or back */
static __always_inline void transpose(u32 w[4])
{
	exchange(w, 4, 2, 8);
	exchange(w, 4, 1, 4);
}

static __always_inline u32 times_3(u32 column)
{
	return column ^ column << 4;
}

/* Horner's rule, as 5 = 3^2 and f = 3^3.  The degree stays below 7: reduce once. */
static __always_inline void lbox_step(u32 t[MYSTERION_COLUMNS], int n)
{
	u32 sum = times_3(t[tap(n, 3)] ^ t[tap(n, 5)]);

	sum = times_3(sum ^ t[tap(n, 4)]);
	sum = times_3(sum ^ t[tap(n, 2)] ^ t[tap(n, 6)]);
	sum ^= (t[tap(n, 1)] ^ t[tap(n, 7)]) << 12;
	t[n] ^= (sum & 0xffff) ^ times_3(sum >> 16);	/* x^4 = 3 */
}

static __always_inline void lbox(u32 pair[PAIRS], bool enc)
{
	u32 t[MYSTERION_COLUMNS];

	for_each_unrolled(k, PAIRS) {
		t[2 * k] = pair[k] >> 16;
		t[2 * k + 1] = pair[k] & 0xffff;
	}
	for_each_unrolled(i, MYSTERION_COLUMNS)
		lbox_step(t, lbox_step_number(i, enc));
	for_each_unrolled(k, PAIRS)
		pair[k] = t[2 * k] << 16 | t[2 * k + 1];
}

/* Pair k moves on by k sub-blocks, which rotates each of its nibbles. */
static __always_inline void shift_columns(u32 pair[PAIRS], bool enc)
{
	for_each_unrolled(k, PAIRS) {
		int by = enc ? k : 4 - k;
		u32 low = 0x11111111 * (0xfU >> by);

		pair[k] = (pair[k] >> by & low) | (pair[k] << (4 - by) & ~low);
	}
}

static __always_inline void add_key(u32 w[MYSTERION_ROWS], const u32 *rows)
{
	for_each_unrolled(i, MYSTERION_ROWS)
		w[i] ^= rows[i];
}

void mysterion_encrypt(const struct mysterion_key *key, u8 *dst, const u8 *src)
{
	u32 w[MYSTERION_ROWS];

	load_rows(w, src);
	add_key(w, key->rows[0]);
	for (int r = 1; r <= MYSTERION_ROUNDS; r++) {
		sbox(w);
		transpose(w);
		lbox(w, true);
		shift_columns(w, true);
		transpose(w);
		add_key(w, key->rows[r]);
	}
	store_rows(dst, w);
}

void mysterion_decrypt(const struct mysterion_key *key, u8 *dst, const u8 *src)
{
	u32 w[MYSTERION_ROWS];

	load_rows(w, src);
	for (int r = MYSTERION_ROUNDS; r >= 1; r--) {
		add_key(w, key->rows[r]);
		transpose(w);
		shift_columns(w, false);
		lbox(w, false);
		transpose(w);
		inverse_sbox(w);
	}
	add_key(w, key->rows[0]);
	store_rows(dst, w);
}

void mysterion_round_key(u8 *dst, const u8 *raw, unsigned int r)
{
	memcpy(dst, raw, MYSTERION_KEY_SIZE);
	for (int b = 0; b < MYSTERION_SUB_BLOCKS; b++)
		dst[MYSTERION_ROWS * b] ^= round_constants[r] >> (24 - 8 * b);
}

int mysterion_setkey(struct mysterion_key *key, const u8 *raw, size_t len)
{
	u8 block[MYSTERION_BLOCK_SIZE];

	if (len != MYSTERION_KEY_SIZE)
		return -EINVAL;
	for (int r = 0; r <= MYSTERION_ROUNDS; r++) {
		mysterion_round_key(block, raw, r);
		load_rows(key->rows[r], block);
	}
	memzero_explicit(block, sizeof(block));
	return 0;
}
