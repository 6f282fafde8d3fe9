/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer's expansion on x86-64:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * A round is one long chain of dependent instructions, so three groups of blocks
 * run together, sharing scratch registers that the CPU renames.  There are two
 * kinds of group:
 *
 * - Rows: a register has the same row of a block in each lane, as g512.h explains.
 *   Three such groups fit the registers whole.
 * - With AVX2, a quad has the same 64-bit word of four blocks in each register.  A
 *   round then takes 22 instructions where rows take 26, but the older half of the
 *   state lives on the stack.
 *
 * lib/xymmer/loops.h defines the function.
 */
#include "g512.h"

	.set		DST, %rdi
	.set		SRC, %rsi
	.set		BLOCKS, %rdx
	.set		STAGE, %rcx
	.set		INDEX, %r8d	// j, and then 8 * j
	.set		INDEX_64, %r8
	.set		ENC, %rax

	.set		A_NUMBER, 0
	.set		B_NUMBER, 1
	.set		C_NUMBER, 2

.macro	_names
	// A group's four rows, or the newer four words of a quad
	_rows		A, 0, 1, 2, 3
	_rows		B, 4, 5, 6, 7
	_rows		C, 8, 9, 10, 11
	_vector		TMP0, 12
	_vector		TMP1, 13
	_vector		TMP2, 14
	_vector		TMP3, 15
.endm

	// The indices of a stage, the one after, and those of lanes that idle
	.set		.Lindices, XYMMER_STAGE_BLOCKS + 4

// The word of Enc(j)'s row 0 for each j, \copies times over; then that of row 1
.macro	_enc_table	copies
	.set		.Lj, 0
.rept .Lindices
	.fill		\copies, 4, ENC_STEP * (.Lj + 1)
	.set		.Lj, .Lj + 1
.endr
	.set		.Lj, 0
.rept .Lindices
	.fill		\copies, 4, (1 << .Lj) & 0xffffffff
	.set		.Lj, .Lj + 1
.endr
.endm

	.section	.rodata
	.p2align	5
.Lrow_enc:
	_enc_table	4
.Lquad_enc:
	_enc_table	2

// With AVX2, XOR half of a block with one lane of two rows, if it has that block.
.macro	_xor_rows	block, half, lane, first, second, tmp
	cmp		$\block, BLOCKS
	jbe		1f
	vperm2i128	$0x20 + 0x11 * \lane, \second, \first, \tmp
	vpshufb		.Lbswap64(%rip), \tmp, \tmp
	vpxor		(64 * (\block) + 32 * \half)(SRC), \tmp, \tmp
	vmovdqu		\tmp, (64 * (\block) + 32 * \half)(DST)
1:
.endm

.macro	_advance	blocks
	add		$64 * \blocks, SRC
	add		$64 * \blocks, DST
	add		$8 * \blocks, INDEX
	sub		$\blocks, BLOCKS
.endm

/* Rows */

// \dst = one row of t.  Enc() is zero in rows 2 and 3.
.macro	_row_of_t	dst, g, row
	_broadcast	16*\row(STAGE), \dst
.if \row < 2
	_op		paddd, (16*.Lindices*\row+VL*\g\()_NUMBER)(ENC), \dst
.endif
.endm

.macro	_rows_start	g
.irp row, 0, 1, 2, 3
	_row_of_t	\g\()_\row, \g, \row
.endr
.endm

.macro	_rows_round	g, row0, row1, row2, row3
	_g512_round	\g\()_\row0, \g\()_\row1, \g\()_\row2, \g\()_\row3, TMP0, TMP1, TMP2
.endm

.macro	_rows_feed_forward g
.irp row, 2, 3, 0, 1
	_row_of_t	TMP0, \g, \row
	_op		pxor, TMP0, \g\()_\row
.endr
.endm

// Leave FF in the rows of each of \groups.
.macro	_rows_ff	groups:vararg
	lea		.Lrow_enc(%rip), ENC
	lea		(ENC, INDEX_64, 2), ENC
.irp g, \groups
	_rows_start	\g
.endr
.rept 3
.irp g, \groups
	_rows_round	\g, 0, 1, 2, 3
.endr
.irp g, \groups
	_rows_round	\g, 2, 3, 0, 1
.endr
.endr
.irp g, \groups
	_rows_feed_forward \g
.endr
.endm

.macro	_rows_xor	g
.if LANES == 2
.irp lane, 0, 1
	_xor_rows	(2*\g\()_NUMBER+\lane), 0, \lane, \g\()_0, \g\()_1, TMP0
	_xor_rows	(2*\g\()_NUMBER+\lane), 1, \lane, \g\()_2, \g\()_3, TMP0
.endr
.else
.irp row, 0, 1, 2, 3
	_bswap64	\g\()_\row, TMP0
	_op_from	pxor, (64*\g\()_NUMBER+16*\row)(SRC), \g\()_\row, TMP0
	movdqu		\g\()_\row, (64*\g\()_NUMBER+16*\row)(DST)
.endr
.endif
.endm

.macro	_row_groups	groups:vararg
	_rows_ff	\groups
.irp g, \groups
	_rows_xor	\g
.endr
.endm

/* Quads, which need AVX2.  Word i is w[i] of a struct g512_state. */

// Word 4 + i
#define OLDER(q, i)	(128 * q\()_NUMBER + 32 * i)(%rsp)
#define OLDER_SIZE	(3 * 128)

// \dst = word \i of t
.macro	_quad_t		dst, q, i
	vpbroadcastq	8 * (\i)(STAGE), \dst
.if \i < 4
	vpaddd		8 * (.Lindices * (\i / 2) + 4 * \q\()_NUMBER)(ENC), \dst, \dst
.endif
.endm

.macro	_quad_start	q
.irp i, 0, 1, 2, 3
	_quad_t		\q\()_\i, \q, \i
	_quad_t		TMP0, \q, (4 + \i)
	vmovdqa		TMP0, OLDER(\q, \i)
.endr
.endm

// The products of the high halves of \a and \b, and of their low halves
.macro	_quad_multiply	high, low, a, b
	vpsrlq		$32, \a, \high
	vpsrlq		$32, \b, \low
	vpmuludq	\low, \high, \high
	vpmuludq	\a, \b, \low
.endm

.macro	_quad_round	q
	_quad_multiply	TMP0, TMP1, \q\()_0, \q\()_2
	_quad_multiply	TMP2, TMP3, \q\()_1, \q\()_3
.irp i, 0, 2, 1, 3
	vpaddd		OLDER(\q, \i), TMP\i, TMP\i
	vmovdqa		\q\()_\i, OLDER(\q, \i)
.endr
	_g512_mix	\q\()_0, \q\()_2, TMP0, TMP2
	_g512_mix	\q\()_1, \q\()_3, TMP1, TMP3
.endm

// Feed forward four words, turn them into two rows of each block, and XOR.
.macro	_quad_xor	q, half
.irp i, 0, 1, 2, 3
	_quad_t		TMP0, \q, (4 * \half + \i)
.if \half
	vpxor		OLDER(\q, \i), TMP0, \q\()_\i
.else
	vpxor		\q\()_\i, TMP0, \q\()_\i
.endif
.endr
	vpunpcklqdq	\q\()_1, \q\()_0, TMP0
	vpunpckhqdq	\q\()_1, \q\()_0, TMP1
	vpunpcklqdq	\q\()_3, \q\()_2, TMP2
	vpunpckhqdq	\q\()_3, \q\()_2, TMP3
	_xor_rows	(4 * \q\()_NUMBER), \half, 0, TMP0, TMP2, \q\()_0
	_xor_rows	(4 * \q\()_NUMBER + 1), \half, 0, TMP1, TMP3, \q\()_0
	_xor_rows	(4 * \q\()_NUMBER + 2), \half, 1, TMP0, TMP2, \q\()_0
	_xor_rows	(4 * \q\()_NUMBER + 3), \half, 1, TMP1, TMP3, \q\()_0
.endm

// As many of the blocks as \quads have room for
.macro	_quads		quads:vararg
	lea		.Lquad_enc(%rip), ENC
	add		INDEX_64, ENC
.irp q, \quads
	_quad_start	\q
.endr
.rept 6
.irp q, \quads
	_quad_round	\q
.endr
.endr
	.set		.Lblocks, 0
.irp q, \quads
	_quad_xor	\q, 0
	_quad_xor	\q, 1
	.set		.Lblocks, .Lblocks + 4
.endr
	_advance	.Lblocks
.endm

// Use quads until at most six blocks are left.  BLOCKS may end below zero.
.macro	_quads_while_many
	cmp		$6, BLOCKS
	jle		.Ldone\@
	push		%rbp
	mov		%rsp, %rbp
	sub		$OLDER_SIZE, %rsp
	and		$-32, %rsp
.Lthree_quads\@:
	cmp		$8, BLOCKS
	jle		.Ltwo_quads\@
	_quads		A, B, C
	jmp		.Lthree_quads\@
.Ltwo_quads\@:
	cmp		$6, BLOCKS
	jle		.Lwipe\@
	_quads		A, B
.Lwipe\@:
	vpxor		TMP0, TMP0, TMP0
	.set		.Loffset, 0
.rept OLDER_SIZE / 32
	vmovdqa		TMP0, .Loffset(%rsp)
	.set		.Loffset, .Loffset + 32
.endr
	mov		%rbp, %rsp
	pop		%rbp
.Ldone\@:
.endm

// void xymmer_xor_blocks(u8 *dst, const u8 *src, size_t blocks,
//			  struct g512_state *q, unsigned int j)
.macro	_xymmer_xor_blocks
	shl		$3, INDEX
	cmp		$8 * XYMMER_STAGE_BLOCKS, INDEX
	jne		.Lin_stage\@

	// q = FF(q, 32)
	_rows_ff	A
	_store_rows	STAGE
	xor		INDEX, INDEX

.Lin_stage\@:
.if LANES == 2
	_quads_while_many
.endif
.Lthree_groups\@:
	cmp		$2 * LANES, BLOCKS
	jle		.Ltwo_groups\@
	_row_groups	A, B, C
	_advance	3*LANES
	jmp		.Lthree_groups\@

.Ltwo_groups\@:
	cmp		$LANES, BLOCKS
	jle		.Lone_group\@
	_row_groups	A, B
	RET

.Lone_group\@:
	test		BLOCKS, BLOCKS
	jle		.Ldone\@
	_row_groups	A
.Ldone\@:
	RET
.endm

	.text

FOR_EACH_LEVEL(xymmer_xor_blocks)
