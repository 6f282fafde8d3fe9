/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gimli's inner loop on x86-64.  lib/gimli/gimli.h defines the function.
 *
 * Each row of the state is one xmm register: a message is serial, so there is
 * nothing to fill wider ones.  Only row X is ever swapped, and the next round
 * begins by rotating it by whole bytes, so one shuffle does both.  Latency is the
 * limit, so each new row takes its slowest term last.
 */
#include <linux/linkage.h>

	.set		STATE,		%rdi
	.set		DST,		%rsi
	.set		SRC,		%rdx
	.set		BLOCKS,		%rcx
	.set		DECRYPT,	%r8b
	.set		ROUND,		%eax

	.set		X,		%xmm0
	.set		Y,		%xmm1
	.set		Z,		%xmm2
	.set		BLOCK,		%xmm3
	.set		ROT_X,		%xmm4
	.set		ROT_Y,		%xmm5
	.set		TERM_X,		%xmm6	// the nonlinear term of each new row
	.set		TERM_Y,		%xmm7
	.set		TERM_Z,		%xmm8
	.set		CONSTANT,	%xmm9
	.set		ROL24,		%xmm10
	.set		SMALL_SWAP_ROL24, %xmm11
	.set		BIG_SWAP_ROL24,	%xmm12

// The SP-box on all columns, with X rearranged by \order.  Then X ^= \constant.
.macro	_sp_box		order, constant
	vpslld		$9, Y, ROT_Y
	vpsrld		$32 - 9, Y, Y
	vpshufb		\order, X, ROT_X
	vpor		Y, ROT_Y, ROT_Y
	vpor		ROT_X, Z, TERM_Y
	vpand		ROT_X, ROT_Y, TERM_X
	vpand		ROT_Y, Z, TERM_Z
	vpxor		ROT_Y, ROT_X, Y
	vpaddd		TERM_Y, TERM_Y, TERM_Y
.ifb \constant
	vpxor		ROT_Y, Z, X
.else
	vpxor		\constant, Z, X
	vpxor		ROT_Y, X, X
.endif
	vpslld		$3, TERM_X, TERM_X
	vpaddd		Z, Z, Z
	vpslld		$2, TERM_Z, TERM_Z
	vpxor		TERM_Y, Y, Y
	vpxor		ROT_X, Z, Z
	vpxor		TERM_X, X, X
	vpxor		TERM_Z, Z, Z
.endm

// The byte indices that take \columns in this order and rotate each left by 24
.macro	_order		columns:vararg
.irp j, \columns
	.byte		4 * \j + 1, 4 * \j + 2, 4 * \j + 3, 4 * \j
.endr
.endm

	.section	.rodata
	.p2align	4
.Lrol24:
	_order		0, 1, 2, 3
.Lsmall_swap_rol24:
	_order		1, 0, 3, 2
.Lbig_swap_rol24:
	_order		2, 3, 0, 1
	// The round constant goes in ahead of the small swap, so into column 1.
.Lfirst_constant:
	.long		0, 0x9e377900 + 24, 0, 0
.Lconstant_step:
	.long		0, 4, 0, 0

	.text

// void gimli_blocks_avx2(u8 s[48], u8 *dst, const u8 *src, size_t blocks,
//			  bool decrypt);
SYM_FUNC_START(gimli_blocks_avx2)
	vmovdqa		.Lrol24(%rip), ROL24
	vmovdqa		.Lsmall_swap_rol24(%rip), SMALL_SWAP_ROL24
	vmovdqa		.Lbig_swap_rol24(%rip), BIG_SWAP_ROL24
	vmovdqu		(STATE), X
	vmovdqu		16(STATE), Y
	vmovdqu		32(STATE), Z

.Lblock:
	vmovdqu		(SRC), BLOCK
	add		$16, SRC
	vmovdqa		.Lfirst_constant(%rip), CONSTANT
	mov		$24, ROUND
	vpxor		BLOCK, X, X
	test		DST, DST
	jz		.Lfour_rounds
	vmovdqu		X, (DST)
	add		$16, DST
	test		DECRYPT, DECRYPT
	jz		.Lfour_rounds
	vmovdqa		BLOCK, X

.Lfour_rounds:
	_sp_box		ROL24, CONSTANT
	vpsubd		.Lconstant_step(%rip), CONSTANT, CONSTANT
	_sp_box		SMALL_SWAP_ROL24
	_sp_box		ROL24
	_sp_box		BIG_SWAP_ROL24
	sub		$4, ROUND
	jnz		.Lfour_rounds

	dec		BLOCKS
	jnz		.Lblock

	vmovdqu		X, (STATE)
	vmovdqu		Y, 16(STATE)
	vmovdqu		Z, 32(STATE)
	RET
SYM_FUNC_END(gimli_blocks_avx2)
