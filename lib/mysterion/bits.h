/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every bitsliced form of Mysterion needs.  The includer defines
 *
 *   word_t     one or more 32-bit lanes
 *   splat(x)   the word_t with x in each lane
 *
 * Positions in a lane count from its top bit, as rows and columns do in a block.
 *
 * checkpatch-ignore: COMPLEX_MACRO (the head of a loop)
 */
#ifndef LIB_MYSTERION_BITS_H
#define LIB_MYSTERION_BITS_H

#include "mysterion.h"

/* Arrays stay in registers only if every index is a constant. */
#define for_each_unrolled(i, count) \
	_Pragma("GCC unroll 8") \
	for (int i = 0, end = (count); i < end; i++)

/*
 * Swap one bit of the index into @w with one bit of the position in a lane.  The
 * two bits have the values @stride and @shift.  Doing it again undoes it.
 */
static __always_inline void exchange(word_t *w, int count, int stride, int shift)
{
	/* 0x55555555, 0x33333333, 0x0f0f0f0f, ... */
	const word_t mask = splat(0xffffffff / ((1U << shift) + 1));

	for_each_unrolled(i, count) {
		if (!(i & stride)) {
			word_t diff = (w[i] ^ w[i + stride] >> shift) & mask;

			w[i] ^= diff;
			w[i + stride] ^= diff << shift;
		}
	}
}

static __always_inline void sbox(word_t w[MYSTERION_ROWS])
{
	word_t a = (w[0] & w[1]) ^ w[2];
	word_t c = (w[1] | w[2]) ^ w[3];
	word_t d = (a & w[3]) ^ w[0];
	word_t b = (c & w[0]) ^ w[1];

	w[0] = a;
	w[1] = b;
	w[2] = c;
	w[3] = d;
}

static __always_inline void inverse_sbox(word_t w[MYSTERION_ROWS])
{
	word_t b = (w[2] & w[3]) ^ w[1];
	word_t d = (w[0] | b) ^ w[2];
	word_t a = (d & w[0]) ^ w[3];
	word_t c = (a & b) ^ w[0];

	w[0] = a;
	w[1] = b;
	w[2] = c;
	w[3] = d;
}

/*
 * The L-box is eight steps of a shift register.  We leave the columns t[] where
 * they are and move the taps, so that with indices modulo 8, step n is
 *
 *	t[n] += 8 (t[n+1] + t[n+7]) + 3 (t[n+2] + t[n+6]) +
 *		f (t[n+3] + t[n+5]) + 5 t[n+4]
 *
 * A step undoes itself, and so the inverse takes the same steps from 7 down to 0.
 */
static __always_inline int lbox_step_number(int i, bool enc)
{
	return enc ? i : MYSTERION_COLUMNS - 1 - i;
}

static __always_inline int tap(int n, int distance)
{
	return (n + distance) % MYSTERION_COLUMNS;
}

#endif /* LIB_MYSTERION_BITS_H */
