/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros for G512 on AArch64 NEON.
 *
 * A state is four rows of four words, one row to a vector, and each row is held
 * backwards: lanes 0..3 of row 0 are q3, q2, q1, q0.  umull gives a product's
 * low half first while G512 wants the high half first, so in this order the
 * products come out lined up with the words that they are added to.
 *
 * A block called A owns the rows A_0..A_3, and A_TMP0 and A_TMP1 as scratch.
 * Vectors move only by ld1 and st1 with the element size of the data, which
 * fill the same lanes on a CPU of either byte order.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING
 */
#ifndef ARCH_ARM64_G512_NEON_H
#define ARCH_ARM64_G512_NEON_H

#include "scalar.h"

	REVERSE		.req	v31	// tbl's indices for reversing sixteen bytes

	.section	.rodata
	.p2align	4
.Lreverse:
	.byte		15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
	.previous

.macro	_load_reverse	scratch
	adrp		\scratch, .Lreverse
	add		\scratch, \scratch, :lo12:.Lreverse
	ld1		{REVERSE.16b}, [\scratch]
.endm

// Turn big-endian bytes into two backwards rows, or the other way.
.macro	_reverse_rows	first, second
	_v		tbl	\first\().16b, {\first\().16b}, REVERSE.16b
	_v		tbl	\second\().16b, {\second\().16b}, REVERSE.16b
.endm

// Two 64-bit words of a struct g512_state are a row with its halves swapped.
.macro	_swap_halves	to, from
	ext		\to\().16b, \from\().16b, \from\().16b, #8
.endm

.macro	_load_rows	b, address
	ld1		{\b\()_0.2d-\b\()_3.2d}, [\address]
.irp row, 0, 1, 2, 3
	_swap_halves	\b\()_\row, \b\()_\row
.endr
.endm

// This overwrites the rows of \scratch, which may be \b.
.macro	_store_rows	b, address, scratch
.irp row, 0, 1, 2, 3
	_swap_halves	\scratch\()_\row, \b\()_\row
.endr
	st1		{\scratch\()_0.2d-\scratch\()_3.2d}, [\address]
.endm

// d = row 0 * row 1, as eight words.  umlal cannot also do the next step,
// because it would carry from each low word into the high one.
.macro	_g512_multiply	b, row0, row1
	_v		umull	\b\()_TMP1.2d, \b\()_\row0\().2s, \b\()_\row1\().2s
	_v		umull2	\b\()_TMP0.2d, \b\()_\row0\().4s, \b\()_\row1\().4s
.endm

// x = d + rows 2 and 3
.macro	_g512_add	b, x0, x1, row2, row3
	_v		add	\b\()_\x1\().4s, \b\()_TMP1.4s, \b\()_\row3\().4s
	_v		add	\b\()_\x0\().4s, \b\()_TMP0.4s, \b\()_\row2\().4s
.endm

// The neighbour of each word of x, and in \x1 the sum of the two rows
.macro	_g512_pair_sums	b, x0, x1
	_v		rev64	\b\()_TMP1.4s, \b\()_\x1\().4s
	_v		add	\b\()_\x1\().4s, \b\()_\x1\().4s, \b\()_\x0\().4s
	_v		rev64	\b\()_TMP0.4s, \b\()_\x0\().4s
.endm

// z = L(x): each word gains the one opposite it in the other row, and that
// one's neighbour.
.macro	_g512_mix	b, x0, x1
	_v		add	\b\()_\x0\().4s, \b\()_\x1\().4s, \b\()_TMP1.4s
	_v		add	\b\()_\x1\().4s, \b\()_\x1\().4s, \b\()_TMP0.4s
.endm

#include "../g512-neon-round.h"

#endif /* ARCH_ARM64_G512_NEON_H */
