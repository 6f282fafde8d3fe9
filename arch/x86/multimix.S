/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Multimix's loops for each back end of x86-64.  multimix.h has the data layout,
 * and lib/xymmer/loops.h defines the functions.
 */
#include "multimix.h"

	.text

// void multimix_pairs(struct g512_state *sum, const struct g512_state *start,
//		       const struct multimix_masks *masks,
//		       const u8 *head, size_t head_pairs,
//		       const u8 *tail, size_t tail_pairs)
	.set		SUM, %rdi
	.set		START, %rsi
	.set		MASKS, %rdx
	.set		SRC, %rcx
	.set		PAIRS, %r8
	.set		TAIL, %r9
	.set		LATER_PAIRS, %rax

.macro	_multimix_pairs
	mov		8(%rsp), LATER_PAIRS
	_start_digest
.Lrun\@:
	_hash_pairs	PAIRS, SRC, MASKS

	// Go round once more for the tail.
	mov		TAIL, SRC
	xchg		LATER_PAIRS, PAIRS
	test		PAIRS, PAIRS
	jnz		.Lrun\@

	_finish_digest	START
	_store_rows	SUM
	RET
.endm

FOR_EACH_LEVEL(multimix_pairs)

// void multimix_copy_pairs(struct g512_state *sum, const struct g512_state *start,
//			    const struct multimix_masks *masks,
//			    const struct multimix_run *runs, size_t count)
	.set		RUNS, %rcx
	.set		COUNT, %r8
	.set		COPY, %r9
	.set		SRC, %r10
	.set		PAIRS, %rax

.macro	_multimix_copy_pairs
	_start_digest
.Lrun\@:
	mov		0(RUNS), COPY
	mov		8(RUNS), SRC
	mov		16(RUNS), PAIRS
	add		$24, RUNS
	_hash_pairs	PAIRS, SRC, MASKS, COPY
	dec		COUNT
	jnz		.Lrun\@

	_finish_digest	START
	_store_rows	SUM
	RET
.endm

FOR_EACH_LEVEL(multimix_copy_pairs)

// void multimix_pairs_rolling(struct g512_state *sum, struct g512_state *masks,
//			       const u8 *src, size_t pairs)
//
// G512[4] is one serial chain, whose latency sets the speed.
	.set		MASKS, %rsi
	.set		SRC, %rdx
	.set		PAIRS, %rcx

// Hash blocks whose masks are the rows \x and \y of A.
.macro	_rolling_blocks	offset, x, y
	_load_blocks	\offset, SRC
	_pick		1, 0, 3, 2, \x, TMP0
	_pick		0, 3, 2, 1, \y, TMP1
	_op		paddd, TMP0, X
	_op		paddd, TMP1, Y
	_f128
.endm

.macro	_multimix_pairs_rolling
	_load_rows	MASKS
	_start_digest
.Lpair\@:
.if LANES == 2
	vinserti128	$1, A_2_L, A_0, TMP2
	vinserti128	$1, A_3_L, A_1, TMP3
	_rolling_blocks	0, TMP2, TMP3
.else
	_rolling_blocks	0, A_0, A_1
	_rolling_blocks	32, A_2, A_3
.endif
	_g512_low_lane	4
	add		$64, SRC
	dec		PAIRS
	jnz		.Lpair\@

	_store_rows	MASKS
	_finish_digest	SUM
	_store_rows	SUM
	RET
.endm

FOR_EACH_LEVEL(multimix_pairs_rolling)

// void multimix_make_masks(struct multimix_masks *masks, struct g512_state *state, size_t pairs)
	.set		MASKS, %rdi
	.set		STATE, %rsi
	.set		PAIRS, %rdx

.macro	_store_masks	offset, x, y
	_pick		1, 0, 3, 2, \x, TMP0_L
	_pick		0, 3, 2, 1, \y, TMP1_L
	_move		TMP0_L, \offset(MASKS)
	_move		TMP1_L, \offset+32(MASKS)
.endm

.macro	_multimix_make_masks
	_load_rows	STATE
.Lpair\@:
	_store_masks	0, A_0_L, A_1_L
	_store_masks	16, A_2_L, A_3_L
	_g512_low_lane	4
	add		$64, MASKS
	dec		PAIRS
	jnz		.Lpair\@

	_store_rows	STATE
	RET
.endm

FOR_EACH_LEVEL(multimix_make_masks)

// void multimix_add(u8 *dst, const u8 *src, const struct g512_state *digest), and _sub
	.set		DST, %rdi
	.set		SRC, %rsi
	.set		DIGEST, %rdx

.macro	_multimix_add
	_load_rows	DIGEST
	_apply_digest	paddq, 0, DST, 0, SRC
	RET
.endm

.macro	_multimix_sub
	_load_rows	DIGEST
	_apply_digest	psubq, 0, DST, 0, SRC
	RET
.endm

FOR_EACH_LEVEL(multimix_add)
FOR_EACH_LEVEL(multimix_sub)
