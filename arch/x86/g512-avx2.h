/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Assembler macros for G512 with AVX2.
 *
 * A state is four rows of four words.  A row fills one 128-bit lane, just as it
 * lies in a struct g512_state (q1, q0, q3, q2), so a ymm register holds the same
 * row of two blocks.  vpmuludq's products then line up with the words that they
 * are added to.
 *
 * A pair of blocks called A owns the rows A_0..A_3.  All pairs share the scratch
 * registers TMP0..TMP2, and the CPU's renaming lets them overlap.
 *
 * checkpatch reads this as C.  checkpatch-ignore: LINE_SPACING,SPACING
 */
#ifndef ARCH_X86_G512_AVX2_H
#define ARCH_X86_G512_AVX2_H

// vpshufd's selector for the source lanes of result lanes 0..3
#define LANES(a, b, c, d)	((a) | (b) << 2 | (c) << 4 | (d) << 6)

	.set		.Lfirst_words, LANES(1, 1, 0, 0)
	.set		.Llast_words, LANES(3, 3, 2, 2)

// Name a ymm register, and its low lane NAME_L.
.macro	_vector		name, number
	.set		\name, %ymm\number
	.set		\name\()_L, %xmm\number
.endm

// Two of the four products d = row 0 * row 1, for the words in \lanes
.macro	_g512_multiply	d, row0, row1, lanes
	vpshufd		$\lanes, \row0, \d
	vpshufd		$\lanes, \row1, TMP2
	vpmuludq	TMP2, \d, \d
.endm

// z = L(x), with x in TMP0 and TMP1: each word gains the two opposite it.
.macro	_g512_mix	z0, z1
	vpaddd		TMP0, TMP1, TMP2
	vpshufd		$LANES(1, 0, 3, 2), TMP1, \z0
	vpshufd		$LANES(1, 0, 3, 2), TMP0, \z1
	vpaddd		TMP2, \z0, \z0
	vpaddd		TMP2, \z1, \z1
.endm

// One round.  The state (row0, row1, row2, row3) becomes (row2, row3, row0, row1),
// so callers rename rows instead of moving them.
.macro	_g512_round	row0, row1, row2, row3
	_g512_multiply	TMP0, \row0, \row1, .Lfirst_words
	_g512_multiply	TMP1, \row0, \row1, .Llast_words
	vpaddd		\row2, TMP0, TMP0
	vpaddd		\row3, TMP1, TMP1
	_g512_mix	\row2, \row3
.endm

// The first and the second of two rounds, which leave the rows in place
.macro	_g512_odd_round	p
	_g512_round	\p\()_0, \p\()_1, \p\()_2, \p\()_3
.endm

.macro	_g512_even_round p
	_g512_round	\p\()_2, \p\()_3, \p\()_0, \p\()_1
.endm

#endif /* ARCH_X86_G512_AVX2_H */
