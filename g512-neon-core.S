/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xymmer's expansion on ARMv7 NEON.  lib/xymmer/loops.h defines the function. */
#include <linux/linkage.h>

#include "arch/arm/xymmer-neon.h"

	DST		.req	r0
	SRC		.req	r1
	BLOCKS		.req	r2
	STAGE		.req	r3
	POWER		.req	r3	// 2^(j + 1), once the stage is in registers
	INDEX		.req	ip	// j

	.text

// void xymmer_xor_blocks_neon(u8 *dst, const u8 *src, size_t blocks,
//			       struct g512_state *q, unsigned int j)
SYM_FUNC_START(xymmer_xor_blocks_neon)
	ldr		INDEX, [sp]
	_move_row	vldr, T0, STAGE, 0
	cmp		INDEX, #XYMMER_STAGE_BLOCKS
	bne		.Lwithin_stage

	// q = FF(q, 32).  Enc(32) is 33 * 251 in row 0, and zero elsewhere.
	movw		ip, #(XYMMER_STAGE_BLOCKS + 1) * ENC_STEP
	vdup.32		A_TMP0, ip
	_move_row	vldr, T1, STAGE, 16
	vadd.i32	T0, T0, A_TMP0
	_move_row	vldr, T2, STAGE, 32
	_move_row	vldr, T3, STAGE, 48
	_permute	A
	vmov.i32	STEP0, #ENC_STEP
	vmov.i32	STEP1, #1
.irp row, 2, 3, 0, 1
	veor		T\row, T\row, A_\row
.endr
	_move_row	vstr, T2, STAGE, 32
	_move_row	vstr, T0, STAGE, 0
	_move_row	vstr, T1, STAGE, 16

	// t = q + Enc(0), and Enc(0) is the first step.
	_add_step	T0, T1
	_move_row	vstr, T3, STAGE, 48
	mov		POWER, #2
	b		.Lblocks

.Lwithin_stage:
	// t = q + Enc(j), by way of the step's registers
	vdup.32		STEP1, INDEX
	vmov.i32	A_TMP0_L, #1
	vmov.i32	STEP0, #ENC_STEP
	_move_row	vldr, T1, STAGE, 16
	vmla.i32	STEP0, STEP0, STEP1
	vshl.u32	STEP1, A_TMP0_L, STEP1
	_move_row	vldr, T2, STAGE, 32
	_move_row	vldr, T3, STAGE, 48
	_add_step	T0, T1
	vmov.i32	STEP0, #ENC_STEP
	mov		POWER, #2
	lsl		POWER, POWER, INDEX

.Lblocks:
	subs		BLOCKS, BLOCKS, #2
	bmi		.Lodd_block
.Ltwo_blocks:
	_xor_two_blocks
	subs		BLOCKS, BLOCKS, #2
	bpl		.Ltwo_blocks

.Lodd_block:
	tst		BLOCKS, #1
	beq		.Ldone
	_permute	A
	_feed_forward	A
	_xor_block	A
.Ldone:
	bx		lr
SYM_FUNC_END(xymmer_xor_blocks_neon)
