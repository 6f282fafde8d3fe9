/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Xymmer's expansion with AVX2:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * A state is four rows of four words.  A row fills one 128-bit lane, just as it
 * lies in a struct g512_state (q1, q0, q3, q2), so a register holds the same row
 * of a pair of blocks.  vpmuludq's products then line up with the words that
 * they are added to.
 *
 * A round is one long chain of dependent instructions, so up to six pairs, A to
 * F, run together, sharing scratch registers that the CPU renames.  Three pairs
 * fit the registers whole, which is enough for a 512-byte sector.  A larger
 * batch keeps rows 2 and 3 on the stack.  lib/bulk.h defines the function.
 */
#include <linux/linkage.h>

#include "avx2.h"
#include "../../lib/enc.h"

#define MAX_PAIRS	6

	.set		DST, %rdi
	.set		SRC, %rsi
	.set		BLOCKS, %rdx
	.set		STAGE, %rcx
	.set		INDEX, %r8d	// j
	.set		INDEX_64, %r8
	.set		ENC, %rax	// row 0 of Enc(j)

.macro	_pair		name, number, row0, row1
	.set		\name\()_NUMBER, \number
	_vector		\name\()_0, \row0
	_vector		\name\()_1, \row1
.endm

	_pair		A, 0, 0, 1
	_pair		B, 1, 2, 3
	_pair		C, 2, 4, 5
	_pair		D, 3, 6, 7
	_pair		E, 4, 8, 9
	_pair		F, 5, 10, 11
	_vector		X0, 12		// d, then x; rows 2 and 3 of the output
	_vector		X1, 13
	_vector		TMP, 14
	_vector		BSWAP, 15

	// A small batch borrows the registers of D, E and F for rows 2 and 3.
	_vector		A_2, 6
	_vector		A_3, 7
	_vector		B_2, 8
	_vector		B_3, 9
	_vector		C_2, 10
	_vector		C_3, 11

#define ON_STACK(p, row)	(64 * p\()_NUMBER + 32 * (row - 2))(%rsp)

// \reg = \reg \op row 2 or 3 of the pair \p
.macro	_use_old	op, p, row, reg
.if .Lon_stack
	\op		ON_STACK(\p, \row), \reg, \reg
.else
	\op		\p\()_\row, \reg, \reg
.endif
.endm

// Row 2 or 3 of the pair \p = \reg
.macro	_set_old	p, row, reg
.if .Lon_stack
	vmovdqa		\reg, ON_STACK(\p, \row)
.else
	vmovdqa		\reg, \p\()_\row
.endif
.endm

	.section	.rodata
	.p2align	5
.Lbswap64:
	.byte		7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8

	// Rows 0 and 1 of Enc(j), and more for lanes that idle at a stage's end
	.set		.Lenc_count, XYMMER_STAGE_BLOCKS + 8
.Lenc:
	.set		.Lj, 0
.rept .Lenc_count
	.fill		4, 4, ENC_STEP * (.Lj + 1)
	.set		.Lj, .Lj + 1
.endr
	.set		.Lj, 0
.rept .Lenc_count
	.fill		4, 4, (1 << .Lj) & 0xffffffff
	.set		.Lj, .Lj + 1
.endr

// \dst = one row of t for the pair \p.  Enc() is zero in rows 2 and 3.
.macro	_load_t		dst, p, row
	vbroadcasti128	16 * \row(STAGE), \dst
.if \row < 2
	vpaddd		16 * (.Lenc_count * \row + 2 * \p\()_NUMBER)(ENC), \dst, \dst
.endif
.endm

.macro	_start		p
	_load_t		\p\()_0, \p, 0
	_load_t		\p\()_1, \p, 1
	_load_t		X0, \p, 2
	_load_t		X1, \p, 3
	_set_old	\p, 2, X0
	_set_old	\p, 3, X1
.endm

// Two of the four products d = row 0 * row 1: those of the words \a and \b
.macro	_g512_multiply	d, p, a, b
	vpshufd		$LANES(\a, \a, \b, \b), \p\()_0, \d
	vpshufd		$LANES(\a, \a, \b, \b), \p\()_1, TMP
	vpmuludq	TMP, \d, \d
.endm

// x = d + rows 2 and 3, whose place rows 0 and 1 then take
.macro	_g512_add	p
	_use_old	vpaddd, \p, 2, X0
	_use_old	vpaddd, \p, 3, X1
	_set_old	\p, 2, \p\()_0
	_set_old	\p, 3, \p\()_1
.endm

// z = L(x): each word gains the two opposite it in the other row.
.macro	_g512_mix	p
	vpaddd		X0, X1, TMP
	vpshufd		$LANES(1, 0, 3, 2), X1, \p\()_0
	vpshufd		$LANES(1, 0, 3, 2), X0, \p\()_1
	vpaddd		TMP, \p\()_0, \p\()_0
	vpaddd		TMP, \p\()_1, \p\()_1
.endm

.macro	_g512_round	p
	_g512_multiply	X0, \p, 1, 0
	_g512_multiply	X1, \p, 3, 2
	_g512_add	\p
	_g512_mix	\p
.endm

// G512[6](t) for each of \pairs
.macro	_permute	pairs:vararg
.irp p, \pairs
	_start		\p
.endr
.rept 6
.irp p, \pairs
	_g512_round	\p
.endr
.endr
.endm

// Leave FF's rows 0 and 1 in the pair's registers, and 2 and 3 in X0 and X1.
.macro	_feed_forward	p
	_load_t		X0, \p, 0
	_load_t		X1, \p, 1
	vpxor		X0, \p\()_0, \p\()_0
	vpxor		X1, \p\()_1, \p\()_1
	_load_t		X0, \p, 2
	_load_t		X1, \p, 3
	_use_old	vpxor, \p, 2, X0
	_use_old	vpxor, \p, 3, X1
.endm

// XOR 32 bytes of the message with one lane of two rows.
.macro	_xor_rows	offset, lane, first, second
	vperm2i128	$0x20 + 0x11 * \lane, \second, \first, TMP
	vpshufb		BSWAP, TMP, TMP
	vpxor		\offset(SRC), TMP, TMP
	vmovdqu		TMP, \offset(DST)
.endm

// XOR one block, and go to \done if it was the last.
.macro	_xor_block	p, lane, done
	_xor_rows	0, \lane, \p\()_0, \p\()_1
	_xor_rows	32, \lane, X0, X1
	add		$64, SRC
	add		$64, DST
	dec		BLOCKS
	jz		\done
.endm

// As many of the blocks as \pairs have room for
.macro	_batch		done, pairs:vararg
	_permute	\pairs
	.set		.Lblocks, 0
.irp p, \pairs
	_feed_forward	\p
	_xor_block	\p, 0, \done
	_xor_block	\p, 1, \done
	.set		.Lblocks, .Lblocks + 2
.endr
	add		$16 * .Lblocks, ENC
.endm

	.text

// void xymmer_xor_blocks_simd(u8 *dst, const u8 *src, size_t blocks,
//			       struct g512_state *q, unsigned int j)
SYM_FUNC_START(xymmer_xor_blocks_simd)
	.set		.Lon_stack, 0
	vbroadcasti128	.Lbswap64(%rip), BSWAP
	shl		$4, INDEX
	lea		.Lenc(%rip), ENC
	add		INDEX_64, ENC
	cmp		$16 * XYMMER_STAGE_BLOCKS, INDEX
	jne		.Lchoose_batch

	// q = FF(q, 32)
	_permute	A
	_feed_forward	A
	vmovdqu		A_0_L, 0(STAGE)
	vmovdqu		A_1_L, 16(STAGE)
	vmovdqu		X0_L, 32(STAGE)
	vmovdqu		X1_L, 48(STAGE)
	lea		.Lenc(%rip), ENC

.Lchoose_batch:
	cmp		$6, BLOCKS
	ja		.Llarge_batches
	cmp		$2, BLOCKS
	ja		.Lthree_pairs
	test		BLOCKS, BLOCKS
	jz		.Ldone
	_batch		.Ldone, A
.Lthree_pairs:
	_batch		.Ldone, A, B, C
.Ldone:
	RET

.Llarge_batches:
	.set		.Lon_stack, 1
	push		%rbp
	mov		%rsp, %rbp
	sub		$64 * MAX_PAIRS, %rsp
	and		$-32, %rsp
.Lsix_pairs:
	cmp		$8, BLOCKS
	jbe		.Lfour_pairs
	_batch		.Lwipe, A, B, C, D, E, F
	jmp		.Lsix_pairs
.Lfour_pairs:
	_batch		.Lwipe, A, B, C, D
.Lwipe:
	vpxor		TMP, TMP, TMP
.irp p, A, B, C, D, E, F
	_set_old	\p, 2, TMP
	_set_old	\p, 3, TMP
.endr
	mov		%rbp, %rsp
	pop		%rbp
	RET
SYM_FUNC_END(xymmer_xor_blocks_simd)
