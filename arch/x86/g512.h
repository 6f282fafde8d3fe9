/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros for G512 on x86-64.
 *
 * A state is four rows of four words.  A row fills one 128-bit lane, just as it
 * lies in a struct g512_state (q1, q0, q3, q2), so that pmuludq's products line
 * up with the words that they are added to.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING,LINE_SPACING
 */
#ifndef ARCH_X86_G512_H
#define ARCH_X86_G512_H

#include "../xymmer_index.h"
#include "levels.h"

// Name four rows NAME_0 to NAME_3.
.macro	_rows		name, reg0, reg1, reg2, reg3
	_vector		\name\()_0, \reg0
	_vector		\name\()_1, \reg1
	_vector		\name\()_2, \reg2
	_vector		\name\()_3, \reg3
.endm

// Two of the four products d = row 0 * row 1: those of the words \a and \b
.macro	_g512_multiply	d, row0, row1, a, b, tmp
	_pick		\a, \a, \b, \b, \row0, \d
	_pick		\a, \a, \b, \b, \row1, \tmp
	_op		pmuludq, \tmp, \d
.endm

// z = L(x): each word gains the two opposite it in the other register.
.macro	_g512_mix	z0, z1, x0, x1
	_pick		1, 0, 3, 2, \x1, \z0
	_pick		1, 0, 3, 2, \x0, \z1
	_op		paddd, \x1, \x0
	_op		paddd, \x0, \z0
	_op		paddd, \x0, \z1
.endm

// One round.  z replaces \row2 and \row3, so callers rename rows and move none.
.macro	_g512_round	row0, row1, row2, row3, x0, x1, tmp
	_g512_multiply	\x0, \row0, \row1, 1, 0, \tmp
	_g512_multiply	\x1, \row0, \row1, 3, 2, \tmp
	_op		paddd, \row2, \x0
	_op		paddd, \row3, \x1
	_g512_mix	\row2, \row3, \x0, \x1
.endm

// An even number of rounds on the low lanes of A, with the file's TMP0 to TMP2
.macro	_g512_low_lane	rounds
.rept \rounds / 2
	_g512_round	A_0_L, A_1_L, A_2_L, A_3_L, TMP0_L, TMP1_L, TMP2_L
	_g512_round	A_2_L, A_3_L, A_0_L, A_1_L, TMP0_L, TMP1_L, TMP2_L
.endr
.endm

.macro	_load_rows	base, offset=0
	_move		\offset+0(\base), A_0_L
	_move		\offset+16(\base), A_1_L
	_move		\offset+32(\base), A_2_L
	_move		\offset+48(\base), A_3_L
.endm

.macro	_store_rows	base, offset=0
	_move		A_0_L, \offset+0(\base)
	_move		A_1_L, \offset+16(\base)
	_move		A_2_L, \offset+32(\base)
	_move		A_3_L, \offset+48(\base)
.endm

#endif /* ARCH_X86_G512_H */
