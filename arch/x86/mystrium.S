/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mystrium on a whole sector, for each back end of x86-64.  lib/mystrium/mystrium.c
 * explains the rounds, and arch/sector.h defines the functions.
 *
 * A small sector is mostly one chain of four hashes and four calls of FF, which an
 * out-of-order CPU cannot hide.  Here each digest goes to the next step in
 * registers, and what does not wait for the chain is hashed before what does.
 */
#include "multimix.h"
#include "../sector.h"

	.set		DST, %rbx
	.set		BODY_BLOCKS, %r12
	.set		MASKS, %r13
	.set		TERMS, %r14
	.set		SRC, %rsi	// until the second pass

	// What a loop over the body advances
	.set		FROM, %rax
	.set		TO, %rcx
	.set		NEXT_MASKS, %rdx
	.set		COUNT, %r8

	// The stack: the tweak, the branches L and R, and the second pass's stage
	.set		TWEAK, 0
	.set		LEFT, 32
	.set		RIGHT, 96
	.set		STAGE, 160
	.set		FRAME_SIZE, 224

	.section	.rodata
	.p2align	4
.Lenc_of_next_stage:
	.fill		4, 4, ENC_STEP * (XYMMER_STAGE_BLOCKS + 1)
.Lenc_of_first_block:
	.fill		4, 4, ENC_STEP
	.fill		4, 4, 1

// A = A ^ G512[6](A).  The digest's registers are idle, and keep the first term.
.macro	_feed_forward
	_move		A_0_L, Z20_L
	_move		A_1_L, Z13_L
	_move		A_2_L, Z46_L
	_move		A_3_L, Z57_L
	_g512_low_lane	6
	_op		pxor, Z46_L, A_2_L
	_op		pxor, Z57_L, A_3_L
	_op		pxor, Z20_L, A_0_L
	_op		pxor, Z13_L, A_1_L
.endm

// From a digest in A to the first stage of its stream
.macro	_first_stage
	_op		paddd, .Lenc_of_next_stage(%rip), A_0_L
	_feed_forward
.endm

.macro	_xor_row	row, to, from
	_bswap64	\row, TMP0_L
	_op_from	pxor, \from, \row, TMP0_L
	_move		\row, \to
.endm

// A branch of \dst = one of \src ^ the first block of the stage in A
.macro	_xor_branch	dst_offset, dst, src_offset, src
	_op		paddd, .Lenc_of_first_block(%rip), A_0_L
	_op		paddd, .Lenc_of_first_block+16(%rip), A_1_L
	_feed_forward
	_xor_row	A_2_L, \dst_offset+32(\dst), \src_offset+32(\src)
	_xor_row	A_3_L, \dst_offset+48(\dst), \src_offset+48(\src)
	_xor_row	A_0_L, \dst_offset+0(\dst), \src_offset+0(\src)
	_xor_row	A_1_L, \dst_offset+16(\dst), \src_offset+16(\src)
.endm

// Hash the tweak's own block, with any second lane zero.  The next is in the padded terms.
.macro	_hash_tweak
	_move		TWEAK(%rsp), X_L
	_move		TWEAK+16(%rsp), Y_L
	_order_words
	_move		0(MASKS), TMP0_L
	_move		32(MASKS), TMP1_L
	_op		paddd, TMP0, X
	_op		paddd, TMP1, Y
	_f128
.endm

// Hash the body of DST, after \before pairs of other input.
.macro	_hash_body	before
	lea		128(DST), FROM
	lea		64*\before(MASKS), NEXT_MASKS
	mov		BODY_BLOCKS, COUNT
	_hash_pairs	COUNT, FROM, NEXT_MASKS
.endm

// The same, copying it there from SRC unless the sector is in place
.macro	_first_pass	before
	cmp		SRC, DST
	jne		.Lcopy\@
	_hash_body	\before
	jmp		.Ldone\@
.Lcopy\@:
	lea		128(SRC), FROM
	lea		128(DST), TO
	lea		64*\before(MASKS), NEXT_MASKS
	mov		BODY_BLOCKS, COUNT
	_hash_pairs	COUNT, FROM, NEXT_MASKS, TO
.Ldone\@:
.endm

// XOR the body with the stream after its first block.  That ends in the second stage.
.macro	_xor_body	level
	lea		128(DST), %rdi
	mov		$XYMMER_STAGE_BLOCKS - 1, %edx
	cmp		%rdx, BODY_BLOCKS
	cmovb		BODY_BLOCKS, %rdx
	mov		%rdi, %rsi
	lea		STAGE(%rsp), %rcx
	mov		$1, %r8d
	call		xymmer_xor_blocks_\level

	mov		BODY_BLOCKS, %rdx
	sub		$XYMMER_STAGE_BLOCKS - 1, %rdx
	jbe		.Ldone\@
	lea		128 + 64 * (XYMMER_STAGE_BLOCKS - 1)(DST), %rdi
	mov		%rdi, %rsi
	lea		STAGE(%rsp), %rcx
	mov		$XYMMER_STAGE_BLOCKS, %r8d
	call		xymmer_xor_blocks_\level
.Ldone\@:
.endm

// A and the stack's STAGE = the first stage of Xymmer(W; R)
.macro	_stage_of_right
	_start_digest
	_hash_tweak
	_hash_pair	RIGHT, %rsp, 64, MASKS
	_finish_digest	MASKS, NARROW_PADDED
	_first_stage
	_store_rows	%rsp, STAGE
.endm

// Once V is hashed: A = the first stage of Xymmer(W; L || V)
.macro	_stage_of_left
	_hash_tweak
	_hash_pair	LEFT, %rsp, 64, MASKS
	_finish_digest	TERMS, WIDE_PADDED
	_first_stage
.endm

.macro	_enter
	push		%rbp
	mov		%rsp, %rbp
	push		DST
	push		BODY_BLOCKS
	push		MASKS
	push		TERMS
	sub		$FRAME_SIZE, %rsp
	mov		%rdi, DST
	lea		-128(%rdx), BODY_BLOCKS
	shr		$6, BODY_BLOCKS
	mov		%r8, MASKS
	mov		%r9, TERMS

	_move		0(%rcx), A_0_L
	_move		16(%rcx), A_1_L
	_move		A_0_L, TWEAK(%rsp)
	_move		A_1_L, TWEAK+16(%rsp)
.endm

.macro	_wipe_and_return
	_op		pxor, TMP0, TMP0
	.set		.Loffset, LEFT
.rept (FRAME_SIZE - LEFT) / VL
	_move		TMP0, .Loffset(%rsp)
	.set		.Loffset, .Loffset + VL
.endr
	add		$FRAME_SIZE, %rsp
	pop		TERMS
	pop		MASKS
	pop		BODY_BLOCKS
	pop		DST
	pop		%rbp
	RET
.endm

.macro	_mystrium_encrypt_sector level
	_enter

	// L = T + Multimix(U), which copies U
	_start_digest
	_hash_pair	64, SRC, 0, MASKS, DST
	_finish_digest	MASKS, NARROW_PLAIN
	_apply_digest	paddq, LEFT, %rsp, 0, SRC

	// R = U ^ Xymmer(W; L || V)
	_start_digest
	_first_pass	2
	_stage_of_left
	_xor_branch	RIGHT, %rsp, 64, DST

	// X || Z = (L || V) ^ Xymmer(W; R)
	_stage_of_right
	_xor_branch	0, DST, LEFT, %rsp
	_xor_body	\level

	// Y = R + Multimix(X || Z)
	_start_digest
	_hash_pair	0, DST, 0, MASKS
	_hash_body	1
	_finish_digest	TERMS, WIDE_PLAIN
	_apply_digest	paddq, 64, DST, RIGHT, %rsp

	_wipe_and_return
.endm

.macro	_mystrium_decrypt_sector level
	_enter

	// R = Y - Multimix(X || Z), which copies X
	_start_digest
	_hash_pair	0, SRC, 0, MASKS, DST
	_first_pass	1
	_finish_digest	TERMS, WIDE_PLAIN
	_apply_digest	psubq, RIGHT, %rsp, 64, SRC

	// L || V = (X || Z) ^ Xymmer(W; R)
	_stage_of_right
	_xor_branch	LEFT, %rsp, 0, DST
	_xor_body	\level

	// U = R ^ Xymmer(W; L || V)
	_start_digest
	_hash_body	2
	_stage_of_left
	_xor_branch	64, DST, RIGHT, %rsp

	// T = L - Multimix(U)
	_start_digest
	_hash_pair	64, DST, 0, MASKS
	_finish_digest	MASKS, NARROW_PLAIN
	_apply_digest	psubq, 0, DST, LEFT, %rsp

	_wipe_and_return
.endm

	.text

CALLER_FOR_EACH_LEVEL(mystrium_encrypt_sector)
CALLER_FOR_EACH_LEVEL(mystrium_decrypt_sector)
