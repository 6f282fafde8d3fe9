/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros for Multimix on ARMv7 NEON, tuned for the in-order Cortex-A7.  For
 * each block, with the masked words x0..x3 and y0..y3, F-128 adds to the digest z
 *
 *	z[i]     += x[i] * y[i]
 *	z[i + 4] += u[i] * v[i],  u[i] = sum(x) - x[i - 1],  v[i] = sum(y) - y[i]
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING,LINE_SPACING
 */
#ifndef ARCH_ARM_MULTIMIX_NEON_H
#define ARCH_ARM_MULTIMIX_NEON_H

#include "g512-neon.h"

/*
 * With stored masks, the two blocks of a pair lie side by side, so the sums u
 * and v need no shuffle.  With ' for the second block:
 *
 *	Wi = (x[i], x'[i], y[i], y'[i])		Zi = (z[i], z'[i])
 *
 * Words must be byte-swapped anyway, and vtbl transposes them at no extra cost.
 * arch/arm/backends.h stores the masks in the same order.
 */
	_vector		W0,     q0,  d0,  d1
	_vector		W1,     q1,  d2,  d3
	_vector		W2,     q2,  d4,  d5
	_vector		W3,     q3,  d6,  d7
	_vector		TMP0,   q4,  d8,  d9
	_vector		TMP1,   q5,  d10, d11
	_vector		TMP2,   q6,  d12, d13
	EVEN_WORDS	.req	d14
	ODD_WORDS	.req	d15
	_vector		Z0,     q8,  d16, d17
	_vector		Z1,     q9,  d18, d19
	_vector		Z2,     q10, d20, d21
	_vector		Z3,     q11, d22, d23
	_vector		Z4,     q12, d24, d25
	_vector		Z5,     q13, d26, d27
	_vector		Z6,     q14, d28, d29
	_vector		Z7,     q15, d30, d31

// \raw has the same two words of each block.  Give each word its own register.
.macro	_transpose	even, odd, raw
	vtbl.8		\even, {\raw\()_L, \raw\()_H}, EVEN_WORDS
	vtbl.8		\odd, {\raw\()_L, \raw\()_H}, ODD_WORDS
.endm

// Move a pair's bytes from or to \address, with \op as vld1.8 or vst1.8.
.macro	_move_pair	op, address
.irp raw, TMP0_L, TMP1_L, TMP2_L, W3_L, TMP0_H, TMP1_H, TMP2_H, W3_H
	\op		{\raw}, [\address]!
.endr
.endm

.macro	_transpose_pair
	_transpose	W0_L, W1_L, TMP0
	_transpose	W0_H, W1_H, TMP2
	_transpose	W2_H, W3_H, W3
	_transpose	W2_L, W3_L, TMP1
.endm

.macro	_add_masks	first, second
	vld1.32		{TMP0, TMP1}, [MASKS]!
	vadd.i32	\first, \first, TMP0
	vadd.i32	\second, \second, TMP1
.endm

// Hash the words in W0 to W3.  With \mla as vmlsl, this subtracts from the digest.
.macro	_hash_words	mla=vmlal
	_add_masks	W0, W1
	_add_masks	W2, W3

	vadd.i32	TMP0, W0, W1
	\mla\().u32	Z0, W0_L, W0_H
	\mla\().u32	Z1, W1_L, W1_H
	vadd.i32	TMP1, W2, W3
	\mla\().u32	Z2, W2_L, W2_H
	\mla\().u32	Z3, W3_L, W3_H

	vadd.i32	W2, W2, TMP0		// u0, v3
	vadd.i32	W1, W1, TMP1		// u1, v0
	vadd.i32	W0, W0, TMP1		// u2, v1
	vadd.i32	W3, W3, TMP0		// u3, v2
	\mla\().u32	Z4, W2_L, W1_H
	\mla\().u32	Z5, W1_L, W0_H
	\mla\().u32	Z6, W0_L, W3_H
	\mla\().u32	Z7, W3_L, W2_H
.endm

// Hash the bytes that _move_pair has loaded.
.macro	_hash_pair	mla=vmlal
	_transpose_pair
	_hash_words	\mla
.endm

// Hash \count pairs, and store them at any \copy.  This advances all of these registers.
.macro	_hash_pairs	count, src, copy, mla=vmlal
.Lpair\@:
	_move_pair	vld1.8, \src
.ifnb \copy
	_move_pair	vst1.8, \copy
.endif
	_hash_pair	\mla
	subs		\count, \count, #1
	bne		.Lpair\@
.endm

.macro	_each_word	step, arguments:vararg
.irp i, 0, 1, 2, 3, 4, 5, 6, 7
.ifb \arguments	// Clang would take a trailing comma for one more
	\step		\i
.else
	\step		\i, \arguments
.endif
.endr
.endm

// What EVEN_WORDS and ODD_WORDS hold
.macro	_word_indices
	.byte		3, 2, 1, 0, 11, 10, 9, 8
	.byte		7, 6, 5, 4, 15, 14, 13, 12
.endm

#endif /* ARCH_ARM_MULTIMIX_NEON_H */
