/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros for G512 on ARMv7 NEON.
 *
 * A state is four rows of four words, one row to a Q register, and each row is
 * held backwards: lanes 0..3 of row 0 are q3, q2, q1, q0.  vmull gives a
 * product's low half first while G512 wants the high half first, so in this
 * order the products come out lined up with the words that they are added to.
 *
 * A block called A owns the rows A_0..A_3, and A_TMP0 and A_TMP1 as scratch.
 */
#ifndef ARCH_ARM_G512_NEON_H
#define ARCH_ARM_G512_NEON_H

	.arch		armv7-a
	.fpu		neon

// Name a Q register, and its halves NAME_L and NAME_H.
.macro	_vector		name, q, low, high
	\name		.req	\q
	\name\()_L	.req	\low
	\name\()_H	.req	\high
.endm

.macro	_move_row	op, row, address, offset
	\op		\row\()_H, [\address, #\offset]
	\op		\row\()_L, [\address, #\offset + 8]
.endm

// Move four rows from or to a struct g512_state, with \op as vldr or vstr.
.macro	_move_rows	op, address, row0, row1, row2, row3
	_move_row	\op, \row0, \address, 0
	_move_row	\op, \row1, \address, 16
	_move_row	\op, \row2, \address, 32
	_move_row	\op, \row3, \address, 48
.endm

// d = row 0 * row 1, as eight words.  vmlal cannot also do the next step,
// because it would carry from each low word into the high one.
.macro	_g512_multiply	b, row0, row1
	vmull.u32	\b\()_TMP1, \b\()_\row0\()_L, \b\()_\row1\()_L
	vmull.u32	\b\()_TMP0, \b\()_\row0\()_H, \b\()_\row1\()_H
.endm

// x = d + rows 2 and 3
.macro	_g512_add	b, x0, x1, row2, row3
	vadd.i32	\b\()_\x1, \b\()_TMP1, \b\()_\row3
	vadd.i32	\b\()_\x0, \b\()_TMP0, \b\()_\row2
.endm

// The sum of each two neighbouring words of x, in both of their lanes
.macro	_g512_pair_sums	b, x0, x1
	vpadd.i32	\b\()_TMP1_L, \b\()_\x1\()_L, \b\()_\x1\()_L
	vpadd.i32	\b\()_TMP1_H, \b\()_\x1\()_H, \b\()_\x1\()_H
	vpadd.i32	\b\()_TMP0_L, \b\()_\x0\()_L, \b\()_\x0\()_L
	vpadd.i32	\b\()_TMP0_H, \b\()_\x0\()_H, \b\()_\x0\()_H
.endm

// z = L(x): each word gains the sum of the two opposite it in the other row.
.macro	_g512_mix	b, x0, x1
	vadd.i32	\b\()_\x0, \b\()_\x0, \b\()_TMP1
	vadd.i32	\b\()_\x1, \b\()_\x1, \b\()_TMP0
.endm

#include "../g512-neon-round.h"

#endif /* ARCH_ARM_G512_NEON_H */
