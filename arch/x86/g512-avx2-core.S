/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Xymmer's expansion with AVX2:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * A round is one long chain of dependent instructions, so several groups of
 * blocks run together, sharing scratch registers that the CPU renames.  There
 * are two kinds of group:
 *
 * - A pair has the same row of two blocks in each register, as g512-avx2.h
 *   explains.  Three pairs fit the registers whole, and make a 512-byte sector.
 * - A quad has the same 64-bit word of four blocks in each register.  A round
 *   then takes 22 instructions where two pairs take 26, but the older half of the
 *   state lives on the stack.
 *
 * lib/xymmer/loops.h defines the function.
 */
#include <linux/linkage.h>

#include "g512-avx2.h"
#include "../xymmer_index.h"

	.set		DST, %rdi
	.set		SRC, %rsi
	.set		BLOCKS, %rdx
	.set		STAGE, %rcx
	.set		INDEX, %r8d	// j, and then 8 * j
	.set		INDEX_64, %r8
	.set		ENC, %rax

// A pair's four rows, or the newer four words of a quad
.macro	_group		name, number, reg0, reg1, reg2, reg3
	.set		\name\()_NUMBER, \number
	_vector		\name\()_0, \reg0
	_vector		\name\()_1, \reg1
	_vector		\name\()_2, \reg2
	_vector		\name\()_3, \reg3
.endm

	_group		A, 0, 0, 1, 2, 3
	_group		B, 1, 4, 5, 6, 7
	_group		C, 2, 8, 9, 10, 11
	_vector		X0, 12
	_vector		X1, 13
	_vector		X2, 14
	_vector		X3, 15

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
.Lbswap64:
.rept 2
	.byte		7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8
.endr
.Lpair_enc:
	_enc_table	4
.Lquad_enc:
	_enc_table	2

// XOR half of a block of the message with one lane of two rows, if it has that block.
.macro	_xor_rows	block, half, lane, first, second, tmp
	cmp		$\block, BLOCKS
	jbe		1f
	vperm2i128	$0x20 + 0x11 * \lane, \second, \first, \tmp
	vpshufb		.Lbswap64(%rip), \tmp, \tmp
	vpxor		(64 * (\block) + 32 * \half)(SRC), \tmp, \tmp
	vmovdqu		\tmp, (64 * (\block) + 32 * \half)(DST)
1:
.endm

/* Pairs */

// \dst = one row of t.  Enc() is zero in rows 2 and 3.
.macro	_pair_t		dst, p, row
	vbroadcasti128	16 * \row(STAGE), \dst
.if \row < 2
	vpaddd		16 * (.Lindices * \row + 2 * \p\()_NUMBER)(ENC), \dst, \dst
.endif
.endm

.macro	_pair_start	p
.irp row, 0, 1, 2, 3
	_pair_t		\p\()_\row, \p, \row
.endr
.endm

.macro	_pair_round	p, row0, row1, row2, row3
	_g512_round	\p\()_\row0, \p\()_\row1, \p\()_\row2, \p\()_\row3, X0, X1, X2
.endm

.macro	_pair_feed_forward p
.irp row, 2, 3, 0, 1
	_pair_t		X0, \p, \row
	vpxor		X0, \p\()_\row, \p\()_\row
.endr
.endm

// Leave FF in the rows of each of \pairs.
.macro	_pairs_ff	pairs:vararg
	lea		.Lpair_enc(%rip), ENC
	lea		(ENC, INDEX_64, 2), ENC
.irp p, \pairs
	_pair_start	\p
.endr
.rept 3
.irp p, \pairs
	_pair_round	\p, 0, 1, 2, 3
.endr
.irp p, \pairs
	_pair_round	\p, 2, 3, 0, 1
.endr
.endr
.irp p, \pairs
	_pair_feed_forward \p
.endr
.endm

.macro	_pair_xor	p
.irp lane, 0, 1
	_xor_rows	(2 * \p\()_NUMBER + \lane), 0, \lane, \p\()_0, \p\()_1, X0
	_xor_rows	(2 * \p\()_NUMBER + \lane), 1, \lane, \p\()_2, \p\()_3, X0
.endr
.endm

/* Quads.  Word i is w[i] of a struct g512_state. */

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
	_quad_t		X0, \q, (4 + \i)
	vmovdqa		X0, OLDER(\q, \i)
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
	_quad_multiply	X0, X1, \q\()_0, \q\()_2
	_quad_multiply	X2, X3, \q\()_1, \q\()_3
.irp i, 0, 2, 1, 3
	vpaddd		OLDER(\q, \i), X\i, X\i
	vmovdqa		\q\()_\i, OLDER(\q, \i)
.endr
	_g512_mix	\q\()_0, \q\()_2, X0, X2
	_g512_mix	\q\()_1, \q\()_3, X1, X3
.endm

// Feed forward four words, turn them into two rows of each block, and XOR.
.macro	_quad_xor	q, half
.irp i, 0, 1, 2, 3
	_quad_t		X0, \q, (4 * \half + \i)
.if \half
	vpxor		OLDER(\q, \i), X0, \q\()_\i
.else
	vpxor		\q\()_\i, X0, \q\()_\i
.endif
.endr
	vpunpcklqdq	\q\()_1, \q\()_0, X0
	vpunpckhqdq	\q\()_1, \q\()_0, X1
	vpunpcklqdq	\q\()_3, \q\()_2, X2
	vpunpckhqdq	\q\()_3, \q\()_2, X3
	_xor_rows	(4 * \q\()_NUMBER), \half, 0, X0, X2, \q\()_0
	_xor_rows	(4 * \q\()_NUMBER + 1), \half, 0, X1, X3, \q\()_0
	_xor_rows	(4 * \q\()_NUMBER + 2), \half, 1, X0, X2, \q\()_0
	_xor_rows	(4 * \q\()_NUMBER + 3), \half, 1, X1, X3, \q\()_0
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
	add		$64 * .Lblocks, SRC
	add		$64 * .Lblocks, DST
	add		$8 * .Lblocks, INDEX
	sub		$.Lblocks, BLOCKS
.endm

	.text

// void xymmer_xor_blocks_avx2(u8 *dst, const u8 *src, size_t blocks,
//			       struct g512_state *q, unsigned int j)
SYM_FUNC_START(xymmer_xor_blocks_avx2)
	shl		$3, INDEX
	cmp		$8 * XYMMER_STAGE_BLOCKS, INDEX
	jne		.Lin_stage

	// q = FF(q, 32)
	_pairs_ff	A
	vmovdqu		A_0_L, 0(STAGE)
	vmovdqu		A_1_L, 16(STAGE)
	vmovdqu		A_2_L, 32(STAGE)
	vmovdqu		A_3_L, 48(STAGE)
	xor		INDEX, INDEX

.Lin_stage:
	cmp		$6, BLOCKS
	jg		.Lquads
.Lpairs:
	cmp		$2, BLOCKS
	jg		.Lthree_pairs
	test		BLOCKS, BLOCKS
	jle		.Ldone
	_pairs_ff	A
	_pair_xor	A
.Ldone:
	RET

.Lthree_pairs:
	_pairs_ff	A, B, C
.irp p, A, B, C
	_pair_xor	\p
.endr
	RET

.Lquads:
	push		%rbp
	mov		%rsp, %rbp
	sub		$OLDER_SIZE, %rsp
	and		$-32, %rsp
.Lthree_quads:
	cmp		$8, BLOCKS
	jle		.Ltwo_quads
	_quads		A, B, C
	jmp		.Lthree_quads
.Ltwo_quads:
	cmp		$6, BLOCKS
	jle		.Lwipe
	_quads		A, B
.Lwipe:
	vpxor		X0, X0, X0
	.set		.Loffset, 0
.rept OLDER_SIZE / 32
	vmovdqa		X0, .Loffset(%rsp)
	.set		.Loffset, .Loffset + 32
.endr
	mov		%rbp, %rsp
	pop		%rbp
	jmp		.Lpairs
SYM_FUNC_END(xymmer_xor_blocks_avx2)
