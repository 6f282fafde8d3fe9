/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Multimix on ARMv7 NEON.  arch/arm/multimix-neon.h explains F-128, and
 * lib/xymmer/loops.h defines the functions.
 */
#include <linux/linkage.h>

#include "arch/arm/multimix-neon.h"

	.text

.macro	_start_word	i
	vldr		Z\i\()_L, [START, #8 * \i]
	vmov.i64	Z\i\()_H, #0
.endm

.macro	_fold_word	i
	vadd.i64	Z\i\()_L, Z\i\()_L, Z\i\()_H
.endm

.macro	_store_word	i
	vstr		Z\i\()_L, [SUM, #8 * \i]
.endm

.macro	_start_digest
	adr		ip, .Lword_indices
	_each_word	_start_word
	vld1.8		{EVEN_WORDS, ODD_WORDS}, [ip]
.endm

.macro	_store_digest
	_each_word	_fold_word
	_each_word	_store_word
.endm

	.p2align	3
.Lword_indices:
	_word_indices

// void multimix_pairs_neon(struct g512_state *sum, const struct g512_state *start,
//			    const struct multimix_masks *masks,
//			    const u8 *head, size_t head_pairs,
//			    const u8 *tail, size_t tail_pairs)
SYM_FUNC_START(multimix_pairs_neon)
	SUM		.req	r0
	START		.req	r1
	PAIRS		.req	r1	// once the start is loaded
	MASKS		.req	r2
	SRC		.req	r3
	LATER_PAIRS	.req	ip

	_start_digest
	ldr		PAIRS, [sp]
	ldr		LATER_PAIRS, [sp, #8]

.Lpairs:
	_hash_pairs	PAIRS, SRC

	// Go round once more for the tail.
	ldr		SRC, [sp, #4]
	movs		PAIRS, LATER_PAIRS
	mov		LATER_PAIRS, #0
	bne		.Lpairs

	_store_digest
	bx		lr

	.unreq		PAIRS
	.unreq		SRC
SYM_FUNC_END(multimix_pairs_neon)

// void multimix_copy_pairs_neon(struct g512_state *sum, const struct g512_state *start,
//				 const struct multimix_masks *masks,
//				 const struct multimix_run *runs, size_t count)
SYM_FUNC_START(multimix_copy_pairs_neon)
	RUNS		.req	r3
	COUNT		.req	r4
	COPY		.req	r1	// once the start is loaded
	SRC		.req	ip
	PAIRS		.req	lr

	push		{COUNT, lr}
	_start_digest
	ldr		COUNT, [sp, #8]
.Lrun:
	ldm		RUNS!, {COPY, SRC, PAIRS}
	cmp		COPY, SRC
	bne		.Lcopy
	_hash_pairs	PAIRS, SRC
	b		.Lnext_run
.Lcopy:
	_hash_pairs	PAIRS, SRC, COPY
.Lnext_run:
	subs		COUNT, COUNT, #1
	bne		.Lrun

	_store_digest
	pop		{COUNT, pc}

	.unreq		PAIRS
	.unreq		MASKS
	.unreq		SRC
SYM_FUNC_END(multimix_copy_pairs_neon)

/*
 * Past the stored masks, blocks and digest take G512's layout, backwards rows,
 * so that the mask state A is added just as it stands.  G512[4] is one serial
 * chain, and the hashing fills the gaps between its rounds.
 */
	_vector		A_0,    q0,  d0,  d1
	_vector		A_1,    q1,  d2,  d3
	_vector		A_2,    q2,  d4,  d5
	_vector		A_3,    q3,  d6,  d7
	_vector		A_TMP0, q4,  d8,  d9
	_vector		A_TMP1, q5,  d10, d11
	_vector		U,      q6,  d12, d13
	HALF_SUM_X	.req	d14
	SUM_Y		.req	d15
	_vector		X0,     q8,  d16, d17
	_vector		Y0,     q9,  d18, d19
	_vector		X1,     q10, d20, d21
	_vector		Y1,     q11, d22, d23
	_vector		Z10,    q12, d24, d25	// (z[1], z[0])
	_vector		Z32,    q13, d26, d27
	_vector		Z54,    q14, d28, d29
	_vector		Z76,    q15, d30, d31

.macro	_load_block	x, y
	vld1.8		{A_TMP0, A_TMP1}, [SRC]!
	vrev64.8	\x\()_H, A_TMP0_L
	vrev64.8	\x\()_L, A_TMP0_H
	vrev64.8	\y\()_H, A_TMP1_L
	vrev64.8	\y\()_L, A_TMP1_H
.endm

.macro	_multiply_rows	z_first, z_second, x, y
	vmlal.u32	\z_second, \x\()_L, \y\()_L
	vmlal.u32	\z_first, \x\()_H, \y\()_H
.endm

// Add the products of x and y, then set U = u and \y = v.
.macro	_f128_first_half x, y
	vadd.i32	SUM_Y, \y\()_L, \y\()_H
	vadd.i32	HALF_SUM_X, \x\()_L, \x\()_H	// x3 + x1, x2 + x0
	vext.32		U_L, \x\()_H, \x\()_L, #1	// x0, x3
	vext.32		U_H, \x\()_L, \x\()_H, #1	// x2, x1
	vpadd.i32	SUM_Y, SUM_Y, SUM_Y
	_multiply_rows	Z10, Z32, \x, \y
	vadd.i32	U_L, U_L, HALF_SUM_X
	vadd.i32	U_H, U_H, HALF_SUM_X
	vsub.i32	\y\()_L, SUM_Y, \y\()_L
	vsub.i32	\y\()_H, SUM_Y, \y\()_H
.endm

// void multimix_pairs_rolling_neon(struct g512_state *sum,
//				    struct g512_state *masks,
//				    const u8 *src, size_t pairs)
SYM_FUNC_START(multimix_pairs_rolling_neon)
	MASKS		.req	r1
	SRC		.req	r2
	PAIRS		.req	r3

	_move_rows	vldr, SUM, Z10, Z32, Z54, Z76
	_move_rows	vldr, MASKS, A_0, A_1, A_2, A_3
.Lrolling_pair:
	_load_block	X0, Y0
	_load_block	X1, Y1
	vadd.i32	X0, X0, A_0
	vadd.i32	Y0, Y0, A_1
	vadd.i32	X1, X1, A_2
	vadd.i32	Y1, Y1, A_3

	  _g512_odd_round A
	_f128_first_half X0, Y0
	  _g512_even_round A
	_multiply_rows	Z54, Z76, U, Y0
	  _g512_odd_round A
	_f128_first_half X1, Y1
	  _g512_even_round A
	_multiply_rows	Z54, Z76, U, Y1

	subs		PAIRS, PAIRS, #1
	bne		.Lrolling_pair
	_move_rows	vstr, MASKS, A_0, A_1, A_2, A_3
	_move_rows	vstr, SUM, Z10, Z32, Z54, Z76
	bx		lr

	.unreq		MASKS
	.unreq		SRC
	.unreq		PAIRS
SYM_FUNC_END(multimix_pairs_rolling_neon)

/* With rows 1 and 2 in each other's registers, vst4 stores x[i], x'[i], y[i], y'[i]. */
	_vector		B_0,    q0,  d0,  d1
	_vector		B_2,    q1,  d2,  d3
	_vector		B_1,    q2,  d4,  d5
	_vector		B_3,    q3,  d6,  d7
	_vector		B_TMP0, q4,  d8,  d9
	_vector		B_TMP1, q5,  d10, d11

.macro	_store_masks	half
.irp i, 1, 0
	vst4.32		{B_0_\half[\i], B_2_\half[\i], B_1_\half[\i], B_3_\half[\i]}, [MASKS]!
.endr
.endm

// void multimix_make_masks_neon(struct multimix_masks *masks,
//				 struct g512_state *state, size_t pairs)
SYM_FUNC_START(multimix_make_masks_neon)
	MASKS		.req	r0
	STATE		.req	r1
	PAIRS		.req	r2

	_move_rows	vldr, STATE, B_0, B_1, B_2, B_3
.Lnext_masks:
	_store_masks	H
	_store_masks	L
.rept 2
	_g512_odd_round	B
	_g512_even_round B
.endr
	subs		PAIRS, PAIRS, #1
	bne		.Lnext_masks

	_move_rows	vstr, STATE, B_0, B_1, B_2, B_3
	bx		lr
SYM_FUNC_END(multimix_make_masks_neon)

/* Adding a digest to a branch works on 64-bit words in their natural order. */
	DST		.req	r0
	SRC		.req	r1
	DIGEST		.req	r2

.macro	_apply_digest	op
	vld1.8		{W0, W1}, [SRC]!
	vld1.8		{W2, W3}, [SRC]
	vld1.64		{Z0, Z1}, [DIGEST]!
	vld1.64		{Z2, Z3}, [DIGEST]
.irp i, 0, 1, 2, 3
	vrev64.8	W\i, W\i
.endr
.irp i, 0, 1, 2, 3
	\op		W\i, W\i, Z\i
.endr
.irp i, 0, 1, 2, 3
	vrev64.8	W\i, W\i
.endr
	vst1.8		{W0, W1}, [DST]!
	vst1.8		{W2, W3}, [DST]
	bx		lr
.endm

// void multimix_add_neon(u8 *dst, const u8 *src, const struct g512_state *digest)
SYM_FUNC_START(multimix_add_neon)
	_apply_digest	vadd.i64
SYM_FUNC_END(multimix_add_neon)

// void multimix_sub_neon(u8 *dst, const u8 *src, const struct g512_state *digest)
SYM_FUNC_START(multimix_sub_neon)
	_apply_digest	vsub.i64
SYM_FUNC_END(multimix_sub_neon)
