/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros for Xymmer's expansion on ARMv7 NEON:
 *
 *	FF(q, j) = t ^ G512[6](t),  t = q + Enc(j)
 *
 * Tuned for the in-order Cortex-A7.  Two blocks, A and B, run interleaved so
 * that neither waits for its own results; that takes all sixteen Q registers.
 * Rows are held backwards, as g512-neon.h explains, so reversing all sixteen
 * bytes of a row gives its big-endian bytes.
 *
 * A file that uses these names the registers SRC, DST and POWER, which is 2^(j + 1).
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING,LINE_SPACING
 */
#ifndef ARCH_ARM_XYMMER_NEON_H
#define ARCH_ARM_XYMMER_NEON_H

#include "g512-neon.h"
#include "../xymmer_index.h"

	_vector		A_0,    q12, d24, d25
	_vector		A_1,    q13, d26, d27
	_vector		A_2,    q14, d28, d29
	_vector		A_3,    q15, d30, d31
	_vector		A_TMP0, q4,  d8,  d9
	_vector		A_TMP1, q5,  d10, d11

	_vector		B_0,    q0,  d0,  d1
	_vector		B_1,    q1,  d2,  d3
	_vector		B_2,    q2,  d4,  d5
	_vector		B_3,    q3,  d6,  d7
	_vector		B_TMP0, q7,  d14, d15
	_vector		B_TMP1, q6,  d12, d13

	// t for the next block to be finished
	_vector		T0,     q8,  d16, d17
	_vector		T1,     q9,  d18, d19
	_vector		T2,     q10, d20, d21
	_vector		T3,     q11, d22, d23

	// Where each block's first round reads its t.  Enc() is zero in rows
	// 2 and 3, so the blocks share those.
	_vector		A_IN0,  q8,  d16, d17
	_vector		A_IN1,  q9,  d18, d19
	_vector		B_IN0,  q0,  d0,  d1
	_vector		B_IN1,  q1,  d2,  d3
	A_IN2		.req	T2
	A_IN3		.req	T3
	B_IN2		.req	T2
	B_IN3		.req	T3

	// The step, Enc(j + 1) - Enc(j) = (251, 2^j), while B_TMP1 is idle between permutations
	STEP0		.req	B_TMP1_L
	STEP1		.req	B_TMP1_H

// (\row0, \row1) = rows 0 and 1 of t, plus the step
.macro	_add_step	row0, row1
	vadd.i32	\row0\()_L, T0_L, STEP0
	vadd.i32	\row1\()_L, T1_L, STEP1
	vadd.i32	\row0\()_H, T0_H, STEP0
	vadd.i32	\row1\()_H, T1_H, STEP1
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

// Blocks j and j + 1.  This needs the step from j, and leaves t and the step at j + 2.
.macro	_xor_two_blocks
	_add_step	B_IN0, B_IN1
	_permute	A, B
	vmov.i32	STEP0, #ENC_STEP
	vdup.32		STEP1, POWER
	_feed_forward	A
	vadd.i32	T0_L, T0_L, STEP0
	vadd.i32	T0_H, T0_H, STEP0
	vsra.u32	T1_L, STEP1, #1
	vsra.u32	T1_H, STEP1, #1
	_feed_forward	B
	_next_index
	_xor_block	A
	_xor_block	B
	lsl		POWER, POWER, #2
.endm

#endif /* ARCH_ARM_XYMMER_NEON_H */
