/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Assembler macros for G512 with AVX2.
 *
 * A state is four rows of four words.  A row fills one 128-bit lane, just as it
 * lies in a struct g512_state (q1, q0, q3, q2), so that vpmuludq's products line
 * up with the words that they are added to.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING
 */
#ifndef ARCH_X86_G512_AVX2_H
#define ARCH_X86_G512_AVX2_H

#include "avx2.h"

// Two of the four products d = row 0 * row 1: those of the words \a and \b
.macro	_g512_multiply	d, row0, row1, a, b, tmp
	vpshufd		$LANES(\a, \a, \b, \b), \row0, \d
	vpshufd		$LANES(\a, \a, \b, \b), \row1, \tmp
	vpmuludq	\tmp, \d, \d
.endm

// z = L(x): each word gains the two opposite it in the other register.
.macro	_g512_mix	z0, z1, x0, x1
	vpaddd		\x1, \x0, \z1
	vpshufd		$LANES(1, 0, 3, 2), \x1, \x1
	vpshufd		$LANES(1, 0, 3, 2), \x0, \x0
	vpaddd		\x1, \z1, \z0
	vpaddd		\x0, \z1, \z1
.endm

// One round.  z replaces \row2 and \row3, so callers rename rows and move none.
.macro	_g512_round	row0, row1, row2, row3, x0, x1, tmp
	_g512_multiply	\x0, \row0, \row1, 1, 0, \tmp
	_g512_multiply	\x1, \row0, \row1, 3, 2, \tmp
	vpaddd		\row2, \x0, \x0
	vpaddd		\row3, \x1, \x1
	_g512_mix	\row2, \row3, \x0, \x1
.endm

#endif /* ARCH_X86_G512_AVX2_H */
