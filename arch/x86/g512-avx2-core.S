/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Xymmer's expansion with AVX2:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * A round is one long chain of dependent instructions, so three pairs of blocks,
 * A, B and C, run together; the body of a 512-byte sector is just those six.
 * That leaves no registers for t, which is made again for the feed-forward and
 * so never reaches the stack.  g512-avx2.h has the layout, and lib/bulk.h defines
 * the function.
 */
#include <linux/linkage.h>

#include "g512-avx2.h"

#define ENC_STEP	251
#define STAGE_BLOCKS	32

	.set		DST, %rdi
	.set		SRC, %rsi
	.set		BLOCKS, %rdx
	.set		STAGE, %rcx
	.set		INDEX, %r8d	// j
	.set		ENC, %rax	// row 0 of Enc(j)

	_vector		A_0, 0
	_vector		A_1, 1
	_vector		A_2, 2
	_vector		A_3, 3
	_vector		B_0, 4
	_vector		B_1, 5
	_vector		B_2, 6
	_vector		B_3, 7
	_vector		C_0, 8
	_vector		C_1, 9
	_vector		C_2, 10
	_vector		C_3, 11
	_vector		TMP0, 12
	_vector		TMP1, 13
	_vector		TMP2, 14
	_vector		BSWAP, 15

	// Each pair's first block, counted from A's
	.set		A_BLOCK, 0
	.set		B_BLOCK, 2
	.set		C_BLOCK, 4

	.section	.rodata
	.p2align	5
.Lbswap64:
	.octa		0x08090a0b0c0d0e0f0001020304050607

	// Rows 0 and 1 of Enc(0..32), and one more for the idle lane after them
	.set		.Lenc_row_size, 16 * (STAGE_BLOCKS + 2)
.Lenc:
	.set		.Lj, 0
.rept STAGE_BLOCKS + 2
	.fill		4, 4, ENC_STEP * (.Lj + 1)
	.set		.Lj, .Lj + 1
.endr
	.set		.Lj, 0
.rept STAGE_BLOCKS + 2
	.fill		4, 4, (1 << .Lj) & 0xffffffff
	.set		.Lj, .Lj + 1
.endr

// \dst = one row of t for the pair \p.  Enc() is zero in rows 2 and 3.
.macro	_load_t		dst, p, row
	vbroadcasti128	16 * \row(STAGE), \dst
.if \row < 2
	vpaddd		.Lenc_row_size * \row + 16 * \p\()_BLOCK(ENC), \dst, \dst
.endif
.endm

.macro	_start_row	p, row
	_load_t		\p\()_\row, \p, \row
.endm

.macro	_feed_forward_row p, row
	_load_t		TMP0, \p, \row
	vpxor		TMP0, \p\()_\row, \p\()_\row
.endm

.macro	_each_row	step, pairs:vararg
.irp p, \pairs
.irp row, 0, 1, 2, 3
	\step		\p, \row
.endr
.endr
.endm

// FF(q, j) for each of \pairs
.macro	_ff		pairs:vararg
	_each_row	_start_row, \pairs
.rept 3
.irp step, _g512_odd_round, _g512_even_round
.irp p, \pairs
	\step		\p
.endr
.endr
.endr
	_each_row	_feed_forward_row, \pairs
.endm

// XOR 32 bytes of the message with one lane of two rows.
.macro	_xor_rows	offset, lane, first, second
	vperm2i128	$0x20 + 0x11 * \lane, \second, \first, TMP0
	vpshufb		BSWAP, TMP0, TMP0
	vpxor		\offset(SRC), TMP0, TMP0
	vmovdqu		TMP0, \offset(DST)
.endm

.macro	_xor_block	p, lane
	.set		.Loffset, 64 * (\p\()_BLOCK + \lane)
	_xor_rows	.Loffset, \lane, \p\()_0, \p\()_1
	_xor_rows	.Loffset + 32, \lane, \p\()_2, \p\()_3
.endm

.macro	_advance	blocks
	add		$64 * \blocks, SRC
	add		$64 * \blocks, DST
	add		$16 * \blocks, ENC
	sub		$\blocks, BLOCKS
.endm

	.text

// void xymmer_xor_blocks_simd(u8 *dst, const u8 *src, size_t blocks,
//			       struct g512_state *q, unsigned int j)
SYM_FUNC_START(xymmer_xor_blocks_simd)
	vbroadcasti128	.Lbswap64(%rip), BSWAP
	shl		$4, INDEX
	lea		.Lenc(%rip), ENC
	add		%r8, ENC
	cmp		$16 * STAGE_BLOCKS, INDEX
	jne		.Lnext_six

	// q = FF(q, 32)
	_ff		A
	vmovdqu		A_0_L, 0(STAGE)
	vmovdqu		A_1_L, 16(STAGE)
	vmovdqu		A_2_L, 32(STAGE)
	vmovdqu		A_3_L, 48(STAGE)
	lea		.Lenc(%rip), ENC
	jmp		.Lnext_six

.Lsix_blocks:
	_ff		A, B, C
.irp p, A, B, C
	_xor_block	\p, 0
	_xor_block	\p, 1
.endr
	_advance	6
.Lnext_six:
	cmp		$6, BLOCKS
	jae		.Lsix_blocks

	test		BLOCKS, BLOCKS
	jz		.Ldone
.Lone_or_two_blocks:
	_ff		A
	_xor_block	A, 0
	cmp		$1, BLOCKS
	je		.Ldone
	_xor_block	A, 1
	_advance	2
	jnz		.Lone_or_two_blocks
.Ldone:
	RET
SYM_FUNC_END(xymmer_xor_blocks_simd)
