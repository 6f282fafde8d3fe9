/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gimli's inner loop on arm64 NEON.  lib/gimli/gimli.h defines the function.
 *
 * Each row of the state is one register.  Only row X is ever swapped, and the
 * next round begins by rotating it by whole bytes, so one table lookup does both.
 */
#include <linux/linkage.h>

	STATE		.req	x0
	DST		.req	x1
	SRC		.req	x2
	BLOCKS		.req	x3
	DECRYPT		.req	w4
	ROUND		.req	w5

	X		.req	v0
	Y		.req	v1
	Z		.req	v2
	BLOCK		.req	v3
	ROT_X		.req	v4
	ROT_Y		.req	v5
	TERM_X		.req	v6	// the nonlinear term of each new row
	TERM_Y		.req	v7
	TERM_Z		.req	v16
	CONSTANT	.req	v17

	// From .Lconstants
	ROL24		.req	v18
	SMALL_SWAP_ROL24 .req	v19
	BIG_SWAP_ROL24	.req	v20
	FIRST_CONSTANT	.req	v21
	CONSTANT_STEP	.req	v22

// The SP-box on all columns, with X rearranged by \order.  The instructions are
// ordered to stall an in-order CPU least.  An A72 issues usra twice as fast as sri.
.macro	_sp_box		order
	shl		ROT_Y.4s, Y.4s, #9
	tbl		ROT_X.16b, {X.16b}, \order\().16b
	usra		ROT_Y.4s, Y.4s, #32 - 9
	orr		TERM_Y.16b, ROT_X.16b, Z.16b
	add		TERM_Y.4s, TERM_Y.4s, TERM_Y.4s
	and		TERM_X.16b, ROT_X.16b, ROT_Y.16b
	eor		X.16b, Z.16b, ROT_Y.16b
	and		TERM_Z.16b, ROT_Y.16b, Z.16b
	add		Z.4s, Z.4s, Z.4s
	eor		Y.16b, ROT_Y.16b, ROT_X.16b
	shl		TERM_X.4s, TERM_X.4s, #3
	shl		TERM_Z.4s, TERM_Z.4s, #2
	eor		Z.16b, Z.16b, ROT_X.16b
	eor		Y.16b, Y.16b, TERM_Y.16b
	eor		X.16b, X.16b, TERM_X.16b
	eor		Z.16b, Z.16b, TERM_Z.16b
.endm

// The byte indices that take \columns in this order and rotate each left by 24
.macro	_order		columns:vararg
.irp j, \columns
	.byte		4 * \j + 1, 4 * \j + 2, 4 * \j + 3, 4 * \j
.endr
.endm

	.section	.rodata
	.p2align	4
.Lconstants:
	_order		0, 1, 2, 3
	_order		1, 0, 3, 2
	_order		2, 3, 0, 1
	// The round constant goes in ahead of the small swap, so into column 1.
	.long		0, 0x9e377900 + 24, 0, 0
	.long		0, 4, 0, 0

	.text

// void gimli_blocks_neon(u8 s[48], u8 *dst, const u8 *src, size_t blocks,
//			  bool decrypt);
SYM_FUNC_START(gimli_blocks_neon)
	adrp		x6, .Lconstants
	add		x6, x6, :lo12:.Lconstants
	ld1		{ROL24.16b-BIG_SWAP_ROL24.16b}, [x6], #48
	ld1		{FIRST_CONSTANT.4s, CONSTANT_STEP.4s}, [x6]
	ld1		{X.16b-Z.16b}, [STATE]

.Lblock:
	ld1		{BLOCK.16b}, [SRC], #16
	mov		CONSTANT.16b, FIRST_CONSTANT.16b
	mov		ROUND, #24
	eor		X.16b, X.16b, BLOCK.16b
	cbz		DST, .Lfour_rounds
	st1		{X.16b}, [DST], #16
	tbz		DECRYPT, #0, .Lfour_rounds
	mov		X.16b, BLOCK.16b

.Lfour_rounds:
	_sp_box		ROL24
	eor		X.16b, X.16b, CONSTANT.16b
	sub		CONSTANT.4s, CONSTANT.4s, CONSTANT_STEP.4s
	_sp_box		SMALL_SWAP_ROL24
	_sp_box		ROL24
	_sp_box		BIG_SWAP_ROL24
	subs		ROUND, ROUND, #4
	b.ne		.Lfour_rounds

	subs		BLOCKS, BLOCKS, #1
	b.ne		.Lblock

	st1		{X.16b-Z.16b}, [STATE]
	ret
SYM_FUNC_END(gimli_blocks_neon)
