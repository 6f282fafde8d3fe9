/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mystrium on a whole sector, on ARMv7 NEON.  lib/mystrium/mystrium.c explains the
 * rounds, and arch/sector.h defines the functions.
 *
 * The loops are those of any other length.  What a sector saves lies between them: a
 * digest or a branch goes to the next step in registers, and the tweak is hashed once.
 * Each word of a digest grows in two lanes, so two terms can start it at no cost.
 */
#include <linux/linkage.h>

#include "multimix-neon.h"
#include "xymmer-neon.h"
#include "../sector.h"

	SECTOR		.req	r0	// the output
	SRC		.req	r1
	BODY_PAIRS	.req	r2
	DST		.req	r3	// once the tweak is read
	TWEAK		.req	r3
	FIRST_MASKS	.req	r4
	TERMS		.req	r5
	MASKS		.req	r6
	POWER		.req	r6	// in turn with MASKS
	COUNT		.req	ip
	CONSTANTS	.req	r7

	// The stack
	.set		TWEAK_DIGEST, 0
	.set		LEFT, 64
	.set		RIGHT, 128
	.set		FRAME_SIZE, 192 + 4	// after five pushes, so that sp is 8-byte aligned

	// A branch as eight 64-bit words, placed so that two vtrn make W0 to W3 of it
	BRANCH0		.req	W1_L
	BRANCH1		.req	W3_L
	BRANCH2		.req	W1_H
	BRANCH3		.req	W3_H
	BRANCH4		.req	W0_L
	BRANCH5		.req	W2_L
	BRANCH6		.req	W0_H
	BRANCH7		.req	W2_H

	ZERO		.req	EVEN_WORDS	// while no bytes are being hashed

// Name the 64-bit words of four backwards rows \name0 to \name7.
.macro	_words_of_rows	name, row0, row1, row2, row3
	\name\()0	.req	\row0\()_H
	\name\()1	.req	\row0\()_L
	\name\()2	.req	\row1\()_H
	\name\()3	.req	\row1\()_L
	\name\()4	.req	\row2\()_H
	\name\()5	.req	\row2\()_L
	\name\()6	.req	\row3\()_H
	\name\()7	.req	\row3\()_L
.endm

	_words_of_rows	T_WORD, T0, T1, T2, T3
	_words_of_rows	A_WORD, A_0, A_1, A_2, A_3

/* Steps for _each_word */

.macro	_load		i, name, base, offset, lane
	vldr		\name\i\lane, [\base, #\offset + 8 * \i]
.endm

.macro	_store		i, name, offset
	vstr		\name\i, [sp, #\offset + 8 * \i]
.endm

.macro	_read		i, name, address, lane
	vld1.8		{\name\i\lane}, [\address]!
.endm

.macro	_write		i, name, address
	vst1.8		{\name\i}, [\address]!
.endm

.macro	_swap_bytes	i, to, from, lane
	vrev64.8	\to\i\lane, \from\i\lane
.endm

.macro	_xor_into_branch i, from
	veor		BRANCH\i, BRANCH\i, \from\i
.endm

.macro	_fold		i, to
	vadd.i64	\to\i, Z\i\()_L, Z\i\()_H
.endm

.macro	_wipe		i, offset
	vstr		ZERO, [sp, #\offset + 8 * \i]
.endm

/* Multimix */

.macro	_load_word_indices
	vld1.8		{EVEN_WORDS, ODD_WORDS}, [CONSTANTS]
.endm

// The tweak's own block, in the order of its words.  The next is in the padded terms.
.macro	_hash_tweak
	vld1.8		{W0, W1}, [TWEAK]
	vld4.32		{Z4_L, Z4_H, Z5_L, Z5_H}, [MASKS]!
	vrev32.8	W1, W1
	vrev32.8	W0, W0
	vld4.32		{Z6_L, Z6_H, Z7_L, Z7_H}, [MASKS]
	vadd.i32	W1_L, W1_L, Z5_L
	vadd.i32	W1_H, W1_H, Z7_L
	vadd.i32	W0_L, W0_L, Z4_L
	vadd.i32	W0_H, W0_H, Z6_L
	_load_word_indices

	vadd.i32	TMP0_L, W1_L, W1_H
	vadd.i32	TMP0_H, W0_L, W0_H	// x0 + x2, x1 + x3
	vext.32		W2_L, W0_L, W0_H, #1	// x1, x2
	vext.32		W2_H, W0_H, W0_L, #1	// x3, x0
	vpadd.i32	TMP0_L, TMP0_L, TMP0_L
	vmull.u32	Z0, W0_L, W1_L
	vadd.i32	W2_L, W2_L, TMP0_H
	vsub.i32	W3_L, TMP0_L, W1_L
	vadd.i32	W2_H, W2_H, TMP0_H
	vsub.i32	W3_H, TMP0_L, W1_H
	vmull.u32	Z1, W0_H, W1_H
	mov		MASKS, FIRST_MASKS
	vmull.u32	Z2, W2_L, W3_L
	vmull.u32	Z3, W2_H, W3_H
	vst1.64		{Z0, Z1}, [ip]!
	vst1.64		{Z2, Z3}, [ip]
.endm

// Start a digest with the term at \offset(\base), and the branch at \branch(sp).
.macro	_start_with	base, offset, branch
	_each_word	_load, Z, \base, \offset, _L
	_each_word	_load, Z, sp, \branch, _H
.endm

// The same with a branch of the input
.macro	_start_with_input base, offset, address
	_each_word	_load, Z, \base, \offset, _L
	_each_word	_read, Z, \address, _H
	_each_word	_swap_bytes, Z, Z, _H
.endm

.macro	_hash_branch	mla=vmlal
	vtrn.32		W1, W0
	vtrn.32		W3, W2
	_hash_words	\mla
.endm

// Start Multimix(W; BRANCH ...), which ends in the term at \offset(\base).
.macro	_hash_tweak_and_branch base, offset
	_start_with	\base, \offset, TWEAK_DIGEST
	add		MASKS, FIRST_MASKS, #64
	_hash_branch
.endm

.macro	_copy_and_hash_branch mla=vmlal
	_move_pair	vld1.8, SRC
	_move_pair	vst1.8, DST
	_hash_pair	\mla
.endm

// Hash the body at SRC, and copy it to DST unless it is in place.
.macro	_first_pass	mla=vmlal
	cmp		SRC, DST
	mov		COUNT, BODY_PAIRS
	beq		.Lin_place\@
	_hash_pairs	COUNT, SRC, DST, \mla
	b		.Lhashed\@
.Lin_place\@:
	_hash_pairs	COUNT, SRC, , \mla
.Lhashed\@:
.endm

/* Xymmer */

/*
 * A permutation that runs alone waits three cycles before each round.  A macro given as
 * \meanwhile says what to do then, in lines that each fill eight cycles from \first on.
 */
.macro	_in_waits	first, step, arguments:vararg
.irp i, 0, 1, 2, 3, 4, 5, 6, 7
.if .Lwait == \first + \i
	\step		\i, \arguments
.endif
.endr
.endm

.macro	_in_wait	number, instruction:vararg
.if .Lwait == \number
	\instruction
.endif
.endm

.macro	_wait		meanwhile:vararg
.rept 3
	\meanwhile
	.set		.Lwait, .Lwait + 1
.endr
.endm

.macro	_permute_alone	meanwhile:vararg
	_wait		\meanwhile
	_g512_round	2, 3, IN0, IN1, IN2, IN3, A
	_wait		\meanwhile
	_g512_round	0, 1, 2, 3, IN0, IN1, A
.rept 2
	_wait		\meanwhile
	_g512_odd_round	A
	_wait		\meanwhile
	_g512_even_round A
.endr
.endm

// T = FF(q, 32) + Enc(0), from T = q + Enc(32), A = G512[6](T) and Enc(0) as the step
.macro	_finish_stage
	veor		T2, T2, A_2
	veor		T0, T0, A_0
	veor		T1, T1, A_1
	veor		T3, T3, A_3
	_add_step	T0, T1
.endm

// BRANCH ^= the first block of the stream of the digest in Z.  This leaves T and the step
// at index 0.  \fetch loads BRANCH meanwhile, and does half of the feed-forward.
.macro	_xor_branch	fetch:vararg
	vldr		STEP0, [CONSTANTS, #16]
.irp i, 0, 1, 2, 3, 4
	_fold		\i, T_WORD
.endr
	vadd.i32	T0_L, T0_L, STEP0
	vadd.i32	T0_H, T0_H, STEP0
.irp i, 5, 6, 7
	_fold		\i, T_WORD
.endr
	.set		.Lwait, 0
	_permute_alone	\fetch
	_finish_stage
	_permute_alone	\fetch
.irp i, 4, 5, 6, 7, 0, 1, 2, 3
	_xor_into_branch \i, A_WORD
.endr
.endm

// What each \fetch ends with
.macro	_feed_forward_branch
	_in_wait	16, vmov.i32 STEP0, #ENC_STEP
	_in_wait	17, vmov.i32 STEP1, #1
	_in_waits	28, _xor_into_branch, T_WORD
.endm

// The branch at \offset(SECTOR)
.macro	_fetch_from_sector offset
	_in_wait	0, add DST, SECTOR, #\offset
	_in_waits	3, _read, BRANCH, DST
	_in_waits	18, _swap_bytes, BRANCH, BRANCH
	_feed_forward_branch
.endm

// The branch at \offset(sp), which is then wiped, as is the tweak's digest.  DST becomes
// the place of the result, \result(SECTOR), and MASKS is rewound.
.macro	_fetch_from_stack offset, result
	_in_waits	0, _load, BRANCH, sp, \offset
	_in_wait	0, vmov.i64 ZERO, #0
	_in_waits	8, _wipe, TWEAK_DIGEST
	_in_waits	18, _wipe, \offset
	_in_wait	26, add DST, SECTOR, #\result
	_in_wait	27, mov MASKS, FIRST_MASKS
	_feed_forward_branch
.endm

	.text

/*
 * XOR the body with the stream from index 1 on, where T and the step must be.  Only a
 * sector of 4096 bytes needs the end of that stage, and another.
 */
SYM_CODE_START_LOCAL(xor_body)
	mov		COUNT, BODY_PAIRS
	add		DST, SECTOR, #128
	add		SRC, SECTOR, #128
.Lfrom_index_1:
	mov		POWER, #4
.Ltwo_blocks:
	_xor_two_blocks
	sub		COUNT, COUNT, #2
	tst		COUNT, #XYMMER_STAGE_BLOCKS - 1
	bne		.Ltwo_blocks
	cmp		COUNT, #0
	bne		.Lend_of_stage
	_load_word_indices
	bx		lr

.Lend_of_stage:
	_permute	A
	_feed_forward	A
	_next_index
	_xor_block	A
	_permute	A
	vmov.i32	STEP0, #ENC_STEP
	vmov.i32	STEP1, #1
	_finish_stage
	_permute	A
	_feed_forward	A
	_next_index
	_xor_block	A
	sub		COUNT, COUNT, #2
	b		.Lfrom_index_1
SYM_CODE_END(xor_body)

.macro	_enter		constants
	push		{r4-r7, lr}
	ldrd		FIRST_MASKS, TERMS, [sp, #20]
	lsr		BODY_PAIRS, BODY_PAIRS, #6
	sub		sp, sp, #FRAME_SIZE
	adr		CONSTANTS, \constants
	mov		MASKS, FIRST_MASKS
	sub		BODY_PAIRS, BODY_PAIRS, #2
	mov		ip, sp
	_hash_tweak
.endm

// Store the digest as the branch at \address, and wipe the last one on the stack.
.macro	_leave		address, offset
	vmov.i64	ZERO, #0
	_each_word	_fold, BRANCH
	_each_word	_wipe, \offset
	_each_word	_swap_bytes, BRANCH, BRANCH
	_each_word	_write, BRANCH, \address
	add		sp, sp, #FRAME_SIZE
	pop		{r4-r7, pc}
.endm

// The word indices, and row 0 of Enc(32).  adr reaches only so far, so each function has its own.
.macro	_constants	label
	.p2align	3
\label:
	_word_indices
	.fill		2, 4, (XYMMER_STAGE_BLOCKS + 1) * ENC_STEP
.endm

	_constants	.Lto_encrypt

SYM_FUNC_START(mystrium_encrypt_sector_neon)
	_enter		.Lto_encrypt

	// L = T + Multimix(U), which copies U
	add		DST, SECTOR, #64
	_start_with_input FIRST_MASKS, NARROW_PLAIN, SRC
	_copy_and_hash_branch
	_each_word	_fold, BRANCH
	_each_word	_store, BRANCH, LEFT

	// R = U ^ Xymmer(W; L || V)
	_hash_tweak_and_branch TERMS, WIDE_PADDED
	_first_pass
	_xor_branch	_fetch_from_sector 64
	_each_word	_store, BRANCH, RIGHT

	// X || Z = (L || V) ^ Xymmer(W; R)
	_hash_tweak_and_branch FIRST_MASKS, NARROW_PADDED
	_xor_branch	_fetch_from_stack LEFT, 0
	_next_index
	_each_word	_swap_bytes, BRANCH, BRANCH
	_each_word	_write, BRANCH, DST
	bl		xor_body

	// Y = R + Multimix(X || Z)
	mov		SRC, SECTOR
	mov		MASKS, FIRST_MASKS
	_start_with	TERMS, WIDE_PLAIN, RIGHT
	_move_pair	vld1.8, SRC
	_hash_pair
	add		SRC, SECTOR, #128
	add		DST, SECTOR, #64
	_hash_pairs	BODY_PAIRS, SRC
	_leave		DST, RIGHT
SYM_FUNC_END(mystrium_encrypt_sector_neon)

	_constants	.Lto_decrypt

SYM_FUNC_START(mystrium_decrypt_sector_neon)
	_enter		.Lto_decrypt

	// R = Y - Multimix(X || Z), which copies X
	add		ip, SRC, #64
	mov		DST, SECTOR
	_start_with_input TERMS, WIDE_NEGATED, ip
	_copy_and_hash_branch vmlsl
	add		SRC, SRC, #64
	add		DST, DST, #64
	_first_pass	vmlsl
	_each_word	_fold, BRANCH
	_each_word	_store, BRANCH, RIGHT

	// L || V = (X || Z) ^ Xymmer(W; R)
	_hash_tweak_and_branch FIRST_MASKS, NARROW_PADDED
	_xor_branch	_fetch_from_sector 0
	_next_index
	_each_word	_store, BRANCH, LEFT
	bl		xor_body

	// U = R ^ Xymmer(W; L || V)
	add		SRC, SECTOR, #128
	_each_word	_load, BRANCH, sp, LEFT
	_hash_tweak_and_branch TERMS, WIDE_PADDED
	_hash_pairs	BODY_PAIRS, SRC
	_xor_branch	_fetch_from_stack RIGHT, 64
	_each_word	_swap_bytes, A_WORD, BRANCH
	_each_word	_write, A_WORD, DST

	// T = L - Multimix(U)
	_start_with	FIRST_MASKS, NARROW_NEGATED, LEFT
	_hash_branch	vmlsl
	_leave		SECTOR, LEFT
SYM_FUNC_END(mystrium_decrypt_sector_neon)
