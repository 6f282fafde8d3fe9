/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer's expansion on ARMv7 NEON:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * Tuned for the in-order Cortex-A7.  Two blocks, A and B, run interleaved so
 * that neither waits for its own results; that takes all sixteen Q registers.
 * Rows are held backwards, as g512-neon.h explains, so reversing all sixteen
 * bytes of a row gives its big-endian bytes.  lib/xymmer/loops.h defines the functions.
 */
#include <linux/linkage.h>

#include "arch/arm/g512-neon.h"
#include "arch/xymmer_index.h"

	DST		.req	r0
	SRC		.req	r1
	BLOCKS		.req	r2
	STAGE		.req	r3
	POWER		.req	r3	// 2^j, once the stage is in registers
	INDEX		.req	ip	// j

	_vector		A_0,    q0,  d0,  d1
	_vector		A_1,    q1,  d2,  d3
	_vector		A_2,    q2,  d4,  d5
	_vector		A_3,    q3,  d6,  d7
	_vector		A_TMP0, q4,  d8,  d9
	_vector		A_TMP1, q5,  d10, d11

	_vector		B_0,    q6,  d12, d13
	_vector		B_1,    q7,  d14, d15
	_vector		B_2,    q8,  d16, d17
	_vector		B_3,    q9,  d18, d19
	_vector		B_TMP0, q10, d20, d21
	_vector		B_TMP1, q11, d22, d23

	// t for the next block to be finished
	_vector		T0,     q12, d24, d25
	_vector		T1,     q13, d26, d27
	_vector		T2,     q14, d28, d29
	_vector		T3,     q15, d30, d31

	// Where each block's first round reads its t.  Enc() is zero in rows
	// 2 and 3, so the blocks share those.
	_vector		A_IN0,  q12, d24, d25
	_vector		A_IN1,  q13, d26, d27
	_vector		B_IN0,  q6,  d12, d13
	_vector		B_IN1,  q7,  d14, d15
	A_IN2		.req	T2
	A_IN3		.req	T3
	B_IN2		.req	T2
	B_IN3		.req	T3

	// What to add to rows 0 and 1, while B_TMP1 is idle between permutations
	STEP0		.req	B_TMP1_L
	STEP1		.req	B_TMP1_H

// (\row0, \row1) = rows 0 and 1 of t, plus the step
.macro	_add_step	row0, row1
	vadd.i32	\row0\()_L, T0_L, STEP0
	vadd.i32	\row0\()_H, T0_H, STEP0
	vadd.i32	\row1\()_L, T1_L, STEP1
	vadd.i32	\row1\()_H, T1_H, STEP1
.endm

// step = Enc(j + 1) - Enc(j) = (251, 2^j)
.macro	_load_step
	vmov.i32	STEP0, #ENC_STEP
	vdup.32		STEP1, POWER
.endm

// Take t and the step from j to j + 1.
.macro	_next_index
	_add_step	T0, T1
	vshl.i32	STEP1, STEP1, #1
.endm

// G512[6](t) for each of \blocks
.macro	_permute	blocks:vararg
	_g512_round	2, 3, IN0, IN1, IN2, IN3, \blocks
	_g512_round	0, 1, 2, 3, IN0, IN1, \blocks
.rept 2
	_g512_odd_round	\blocks
	_g512_even_round \blocks
.endr
.endm

.macro	_feed_forward	b
.irp row, 2, 3, 0, 1
	veor		\b\()_\row, \b\()_\row, T\row
.endr
.endm

// XOR 32 bytes of the message with two rows.  Each half of a row is reversed
// in place, and the XOR swaps the halves.
.macro	_xor_rows	first, second
	vrev64.8	\first, \first
	vrev64.8	\second, \second
	vld1.8		{A_TMP0, A_TMP1}, [SRC]!
	veor		A_TMP0_L, A_TMP0_L, \first\()_H
	veor		A_TMP0_H, A_TMP0_H, \first\()_L
	veor		A_TMP1_L, A_TMP1_L, \second\()_H
	veor		A_TMP1_H, A_TMP1_H, \second\()_L
	vst1.8		{A_TMP0, A_TMP1}, [DST]!
.endm

.macro	_xor_block	b
	_xor_rows	\b\()_0, \b\()_1
	_xor_rows	\b\()_2, \b\()_3
.endm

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
	mov		POWER, #1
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
	mov		POWER, #1
	lsl		POWER, POWER, INDEX

.Lblocks:
	subs		BLOCKS, BLOCKS, #2
	bmi		.Lodd_block
.Ltwo_blocks:
	_add_step	B_IN0, B_IN1
	_permute	A, B
	_load_step
	_feed_forward	A
	_next_index
	_feed_forward	B
	_next_index
	_xor_block	A
	_xor_block	B
	lsl		POWER, POWER, #2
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
