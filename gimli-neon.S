/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gimli's inner loop on ARMv7 NEON.  lib/gimli/gimli.h defines the function.
 *
 * Each row of the state is one register.  Only row X is ever swapped, and the
 * next round begins by rotating it by whole bytes, so one table lookup does both.
 * No instruction of a round needs the result of the one before it, which is
 * enough to keep the in-order Cortex-A7 from stalling.
 */
#include <linux/linkage.h>

	.text
	.fpu		neon	// first, or Clang knows no d16 and above

	STATE		.req	r0
	DST		.req	r1
	SRC		.req	r2
	BLOCKS		.req	r3
	DECRYPT		.req	ip
	ROUND		.req	lr

	X		.req	q0
	X_L		.req	d0
	X_H		.req	d1
	Y		.req	q1
	Z		.req	q2
	BLOCK		.req	q3
	ROT_X		.req	q8
	ROT_X_L		.req	d16
	ROT_X_H		.req	d17
	ROT_Y		.req	q9
	TERM_X		.req	q10	// the nonlinear term of each new row
	TERM_Y		.req	q11
	TERM_Z		.req	q12
	CONSTANT	.req	d26

	// From .Lconstants
	ROL24		.req	d28
	SWAP_ROL24	.req	d29
	FIRST_CONSTANT	.req	d30
	CONSTANT_STEP	.req	d31

// The SP-box on all columns.  Their x are the halves \low and \high, each
// rearranged by \order.
.macro	_sp_box		order, low, high
	vshl.i32	ROT_Y, Y, #9
	vtbl.8		ROT_X_L, {\low}, \order
	vtbl.8		ROT_X_H, {\high}, \order
	vsri.32		ROT_Y, Y, #32 - 9
	vorr		TERM_Y, ROT_X, Z
	vand		TERM_X, ROT_X, ROT_Y
	vand		TERM_Z, ROT_Y, Z
	veor		Y, ROT_Y, ROT_X
	vshl.i32	TERM_Y, TERM_Y, #1
	veor		X, Z, ROT_Y
	vshl.i32	TERM_X, TERM_X, #3
	vshl.i32	Z, Z, #1
	vshl.i32	TERM_Z, TERM_Z, #2
	veor		Y, Y, TERM_Y
	veor		Z, Z, ROT_X
	veor		X, X, TERM_X
	veor		Z, Z, TERM_Z
.endm

	.p2align	3
.Lconstants:
	.byte		1, 2, 3, 0, 5, 6, 7, 4
	.byte		5, 6, 7, 4, 1, 2, 3, 0
	// The round constant goes in ahead of the small swap, so into column 1.
	.long		0, 0x9e377900 + 24
	.long		0, 4

// void gimli_blocks_neon(u8 s[48], u8 *dst, const u8 *src, size_t blocks,
//			  bool decrypt);
SYM_FUNC_START(gimli_blocks_neon)
	adr		ip, .Lconstants
	vld1.8		{ROL24, SWAP_ROL24}, [ip]!
	vld1.32		{FIRST_CONSTANT, CONSTANT_STEP}, [ip]
	ldr		DECRYPT, [sp]
	push		{STATE, lr}
	vld1.8		{X, Y}, [STATE]!
	vld1.8		{Z}, [STATE]

.Lblock:
	vld1.8		{BLOCK}, [SRC]!
	veor		X, X, BLOCK
	vmov		CONSTANT, FIRST_CONSTANT
	mov		ROUND, #24
	cmp		DST, #0
	beq		.Lfour_rounds
	vst1.8		{X}, [DST]!
	cmp		DECRYPT, #0
	beq		.Lfour_rounds
	vmov		X, BLOCK

.Lfour_rounds:
	_sp_box		ROL24, X_L, X_H
	veor		X_L, X_L, CONSTANT
	vsub.i32	CONSTANT, CONSTANT, CONSTANT_STEP
	_sp_box		SWAP_ROL24, X_L, X_H	// with the small swap
	_sp_box		ROL24, X_L, X_H
	_sp_box		ROL24, X_H, X_L		// with the big swap
	subs		ROUND, ROUND, #4
	bne		.Lfour_rounds

	subs		BLOCKS, BLOCKS, #1
	bne		.Lblock

	pop		{STATE, lr}
	vst1.8		{X, Y}, [STATE]!
	vst1.8		{Z}, [STATE]
	bx		lr
SYM_FUNC_END(gimli_blocks_neon)
