/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer's expansion on AArch64 NEON:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * Tuned for the in-order Cortex-A53.  Four blocks, A to D, run interleaved so
 * that none waits for its own results, and so do the two or three left over.
 * Rows are held backwards, as g512-neon.h explains, so reversing all sixteen
 * bytes of a row gives its big-endian bytes.  lib/xymmer/loops.h defines the functions.
 */
#include <linux/linkage.h>

#include "g512-neon.h"
#include "../xymmer_index.h"

	DST		.req	x0
	SRC		.req	x1
	BLOCKS		.req	x2
	STAGE		.req	x3
	INDEX		.req	w4	// j
	MULTIPLE	.req	w8	// 251 * (j + 1)
	POWER		.req	w9	// 2^j
	ADDRESS		.req	x10

	// For the hash
	SUM		.req	x5
	S_MASKS		.req	x6
	S_TEXT		.req	x7

	// t for the next block to be finished
	T_0		.req	v24
	T_1		.req	v25
	T_2		.req	v26
	T_3		.req	v27

	// Enc(j + 1) - Enc(j) is (251, 2^j) in rows 0 and 1.
	STEP0		.req	v28
	STEP1		.req	v29

// Name a block's registers.  Its first round reads t from IN0..IN3, and the
// blocks share the last two of those because Enc() is zero there.
.macro	_block		b, row0, row1, row2, row3, tmp0, tmp1, in0, in1
	\b\()_0		.req	\row0
	\b\()_1		.req	\row1
	\b\()_2		.req	\row2
	\b\()_3		.req	\row3
	\b\()_TMP0	.req	\tmp0
	\b\()_TMP1	.req	\tmp1
	\b\()_IN0	.req	\in0
	\b\()_IN1	.req	\in1
	\b\()_IN2	.req	T_2
	\b\()_IN3	.req	T_3
.endm

	_block		A, v0,  v1,  v2,  v3,  v16, v17, T_0, T_1
	_block		B, v4,  v5,  v6,  v7,  v18, v19, B_0, B_1
	_block		C, v8,  v9,  v10, v11, v20, v21, C_0, C_1
	_block		D, v12, v13, v14, v15, v22, v23, D_0, D_1

	// 64 bytes of the message, while the scratch is idle between permutations
	TEXT_0		.req	A_TMP0
	TEXT_1		.req	A_TMP1
	TEXT_2		.req	B_TMP0
	TEXT_3		.req	B_TMP1

// t of block \b = t of block \previous + (251, \power)
.macro	_add_step	b, previous, power
	_v		add	\b\()_IN1.4s, \previous\()_IN1.4s, \power\().4s
	_v		add	\b\()_IN0.4s, \previous\()_IN0.4s, STEP0.4s
.endm

// Take t and the step from j to j + 1.
.macro	_next_index
	_add_step	A, A, STEP1
	_v		add	STEP1.4s, STEP1.4s, STEP1.4s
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

.macro	_xor_row	row, with
	_v		eor	\row\().16b, \row\().16b, \with\().16b
.endm

// \b ^= \with, beginning with the rows that a permutation finishes first
.macro	_xor_rows	b, with
.irp row, 2, 3, 0, 1
	_xor_row	\b\()_\row, \with\()_\row
.endr
.endm

.macro	_feed_forward	b
	_xor_rows	\b, T
.endm

.macro	_xor_block	b
	ld1		{TEXT_0.16b-TEXT_3.16b}, [SRC], #64
	_reverse_rows	\b\()_2, \b\()_3
	_reverse_rows	\b\()_0, \b\()_1
	_xor_rows	\b, TEXT
.endm

.macro	_store_block	b
	st1		{\b\()_0.16b-\b\()_3.16b}, [DST], #64
.endm

// XOR the message with the next \count blocks of output, made in \blocks.
.macro	_xor_blocks	count, blocks:vararg
.if \count > 2
	_v		shl	C_TMP0.4s, STEP1.4s, #1
.endif
.if \count > 1
	_add_step	B, A, STEP1
.endif
.if \count > 3
	_v		shl	D_TMP0.4s, STEP1.4s, #2
.endif
.if \count > 2
	_add_step	C, B, C_TMP0
.endif
.if \count > 3
	_add_step	D, C, D_TMP0
.endif
	_permute	\blocks
.irp b, \blocks
	_feed_forward	\b
	_next_index
.endr
.irp b, \blocks
	_xor_block	\b
.endr
.irp b, \blocks
	_store_block	\b
.endr
.endm

// Set t and the step for INDEX.
.macro	_start
	mov		MULTIPLE, #ENC_STEP
	mov		POWER, #1
	madd		MULTIPLE, INDEX, MULTIPLE, MULTIPLE
	lsl		POWER, POWER, INDEX	// modulo 32, so 1 for a new stage
	_load_rows	T, STAGE
	dup		A_TMP0.4s, MULTIPLE
	dup		STEP1.4s, POWER
	movi		STEP0.4s, #ENC_STEP
	_load_reverse	ADDRESS
	add		T_0.4s, T_0.4s, A_TMP0.4s
	cmp		INDEX, #XYMMER_STAGE_BLOCKS
	b.ne		.Lwithin_stage\@

	// q = FF(q, 32), where Enc(32) is zero in row 1.  Then go on from j = 0.
	_permute	A
	_xor_rows	T, A
	_store_rows	T, STAGE, A
	add		T_0.4s, T_0.4s, STEP0.4s

.Lwithin_stage\@:
	add		T_1.4s, T_1.4s, STEP1.4s
.endm

// _xor_blocks, and beside it the hash of as many earlier ones
.macro	_xor_and_hash	count, blocks:vararg
	_deal		\count, 70*\count
	_xor_blocks	\count, \blocks
	_end_deal
	add		S_TEXT, S_TEXT, #64 * \count
	add		S_MASKS, S_MASKS, #64 * \count
.endm

	.text

// void xymmer_xor_blocks_neon(u8 *dst, const u8 *src, size_t blocks,
//			       struct g512_state *q, unsigned int j)
SYM_FUNC_START(xymmer_xor_blocks_neon)
	_start
	subs		BLOCKS, BLOCKS, #4
	b.lo		.Lleft_over
.Lfour_blocks:
	_xor_blocks	4, A, B, C, D
	subs		BLOCKS, BLOCKS, #4
	b.hs		.Lfour_blocks

.Lleft_over:
	// The two lowest bits of the count are still as they were.
	tbnz		BLOCKS, #1, .Ltwo_or_three
	tbz		BLOCKS, #0, .Ldone
	_xor_blocks	1, A
.Ldone:
	ret

.Ltwo_or_three:
	tbnz		BLOCKS, #0, .Lthree_blocks
	_xor_blocks	2, A, B
	ret

.Lthree_blocks:
	_xor_blocks	3, A, B, C
	ret
SYM_FUNC_END(xymmer_xor_blocks_neon)

// void xymmer_xor_and_hash_neon(u8 *dst, const u8 *src, size_t blocks,
//				 struct g512_state *q, unsigned int j, struct g512_state *sum,
//				 const struct multimix_masks *masks, const u8 *earlier)
SYM_FUNC_START(xymmer_xor_and_hash_neon)
	_push_scalars
	_start
	_move_scalar_sum ldp, SUM
	subs		BLOCKS, BLOCKS, #4
	b.lo		.Lthree_and_hash
.Lfour_and_hash:
	_xor_and_hash	4, A, B, C, D
	subs		BLOCKS, BLOCKS, #4
	b.hs		.Lfour_and_hash
	tbz		BLOCKS, #0, .Lhashed
.Lthree_and_hash:
	_xor_and_hash	3, A, B, C
.Lhashed:
	_move_scalar_sum stp, SUM
	_pop_scalars
	ret
SYM_FUNC_END(xymmer_xor_and_hash_neon)
