/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Multimix with AVX2.  For each block, with the masked words x0..x3 and y0..y3,
 * F-128 adds to the digest z
 *
 *	z[i]     += x[i] * y[i]
 *	z[i + 4] += u[i] * v[i],  u[i] = x[i] + x[i + 1] + x[i + 2]
 *				  v[i] = y[i + 1] + y[i + 2] + y[i + 3]
 *
 * The two blocks of a pair take one 128-bit lane each, as
 *
 *	X = (x0, x1, x2, x3)		Y = (y1, y2, y3, y0)
 *
 * With Y turned by one word, u and v are the same sum, and the shuffles that
 * make it also bring every factor of z[0..3] to a word that vpmuludq reads.
 * backends.h stores the masks in this order.  lib/xymmer/loops.h defines the
 * functions.
 */
#include <linux/linkage.h>

#include "g512-avx2.h"

	_vector		X, 0
	_vector		Y, 1
	_vector		X_1, 2		// X turned by one word
	_vector		Z20, 3		// (z[2], z[0])
	_vector		Z13, 4
	_vector		Z46, 5
	_vector		Z57, 6
	_vector		X_ORDER, 7
	_vector		Y_ORDER, 8
	_vector		TMP0, 9
	_vector		TMP1, 10
	_vector		TMP2, 11

	.section	.rodata
	.p2align	4
.Lx_order:
	.byte		3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12
.Ly_order:
	.byte		7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12, 3, 2, 1, 0
.Lbswap64:
	.byte		7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8

.macro	_start_digest
	vbroadcasti128	.Lx_order(%rip), X_ORDER
	vbroadcasti128	.Ly_order(%rip), Y_ORDER
.irp z, Z20, Z13, Z46, Z57
	vpxor		\z, \z, \z
.endr
.endm

.macro	_load_pair
	vmovdqu		0(SRC), X_L
	vmovdqu		16(SRC), Y_L
	vinserti128	$1, 32(SRC), X, X
	vinserti128	$1, 48(SRC), Y, Y
	vpshufb		X_ORDER, X, X
	vpshufb		Y_ORDER, Y, Y
	add		$64, SRC
.endm

// The same, and store the bytes at COPY.
.macro	_copy_pair
	vmovdqu		0(SRC), TMP0
	vmovdqu		32(SRC), TMP1
	vmovdqu		TMP0, 0(COPY)
	vmovdqu		TMP1, 32(COPY)
	vinserti128	$1, TMP1_L, TMP0, X
	vperm2i128	$0x31, TMP1, TMP0, Y
	vpshufb		X_ORDER, X, X
	vpshufb		Y_ORDER, Y, Y
	add		$64, SRC
	add		$64, COPY
.endm

.macro	_add_masks
	vpaddd		0(MASKS), X, X
	vpaddd		32(MASKS), Y, Y
	add		$64, MASKS
.endm

.macro	_multiply_add	z, a, b, product
	vpmuludq	\a, \b, \product
	vpaddq		\product, \z, \z
.endm

.macro	_f128_pair
	vpshufd		$LANES(1, 2, 3, 0), X, X_1	// x1, x3 in the even words
	vpshufd		$LANES(2, 3, 0, 1), X, TMP0	// x2, x0
	vpshufd		$LANES(1, 2, 3, 0), Y, TMP1	// y2, y0
	_multiply_add	Z13, X_1, Y, TMP2
	_multiply_add	Z20, TMP0, TMP1, TMP2

	vpshufd		$LANES(2, 3, 0, 1), Y, TMP2
	vpaddd		X_1, X, X
	vpaddd		TMP1, Y, Y
	vpaddd		TMP0, X, X			// u
	vpaddd		TMP2, Y, Y			// v
	_multiply_add	Z46, X, Y, TMP2
	vpsrlq		$32, X, X
	vpsrlq		$32, Y, Y
	_multiply_add	Z57, X, Y, TMP2
.endm

// Four words of SUM = those of \start + both lanes of (z0, z2) and (z1, z3)
.macro	_store_half	offset, start, even, odd
	vpunpcklqdq	\odd, \even, TMP0
	vpunpckhqdq	\odd, \even, TMP1
	vinserti128	$1, TMP1_L, TMP0, TMP2
	vperm2i128	$0x31, TMP1, TMP0, TMP0
	vpaddq		\offset(\start), TMP2, TMP2
	vpaddq		TMP2, TMP0, TMP0
	vmovdqu		TMP0, \offset(SUM)
.endm

.macro	_store_digest	start
	vpshufd		$LANES(2, 3, 0, 1), Z20, Z20
	_store_half	0, \start, Z20, Z13
	_store_half	32, \start, Z46, Z57
.endm

	.text

// void multimix_pairs_avx2(struct g512_state *sum, const struct g512_state *start,
//			    const struct multimix_masks *masks,
//			    const u8 *head, size_t head_pairs,
//			    const u8 *tail, size_t tail_pairs)
SYM_FUNC_START(multimix_pairs_avx2)
	.set		SUM, %rdi
	.set		START, %rsi
	.set		MASKS, %rdx
	.set		SRC, %rcx
	.set		PAIRS, %r8
	.set		TAIL, %r9
	.set		LATER_PAIRS, %rax

	mov		8(%rsp), LATER_PAIRS
	_start_digest
.Lpair:
	_load_pair
	_add_masks
	_f128_pair
	dec		PAIRS
	jnz		.Lpair

	// Go round once more for the tail.
	mov		TAIL, SRC
	xchg		LATER_PAIRS, PAIRS
	test		PAIRS, PAIRS
	jnz		.Lpair

	_store_digest	START
	RET
SYM_FUNC_END(multimix_pairs_avx2)

// void multimix_copy_pairs_avx2(struct g512_state *sum, const struct g512_state *start,
//				 const struct multimix_masks *masks,
//				 const struct multimix_run *runs, size_t count)
SYM_FUNC_START(multimix_copy_pairs_avx2)
	.set		RUNS, %rcx
	.set		COUNT, %r8
	.set		COPY, %r9
	.set		SRC, %r10
	.set		PAIRS, %rax

	_start_digest
.Lrun:
	mov		0(RUNS), COPY
	mov		8(RUNS), SRC
	mov		16(RUNS), PAIRS
	add		$24, RUNS
.Lcopied_pair:
	_copy_pair
	_add_masks
	_f128_pair
	dec		PAIRS
	jnz		.Lcopied_pair
	dec		COUNT
	jnz		.Lrun

	_store_digest	START
	RET
SYM_FUNC_END(multimix_copy_pairs_avx2)

// Add a row of each half of the mask state to \x, in the order \lanes.
.macro	_add_rows	x, newer, older, lanes
	vinserti128	$1, \older\()_L, \newer, TMP0
	vpshufd		$\lanes, TMP0, TMP0
	vpaddd		TMP0, \x, \x
.endm

	.set		.Lx_lanes, LANES(1, 0, 3, 2)
	.set		.Ly_lanes, LANES(0, 3, 2, 1)

// void multimix_pairs_rolling_avx2(struct g512_state *sum,
//				    struct g512_state *masks,
//				    const u8 *src, size_t pairs)
//
// G512[4] is one serial chain, whose latency sets the speed.
SYM_FUNC_START(multimix_pairs_rolling_avx2)
	.set		MASKS, %rsi
	.set		SRC, %rdx
	.set		PAIRS, %rcx
	_vector		ROW0, 12
	_vector		ROW1, 13
	_vector		ROW2, 14
	_vector		ROW3, 15

.irp row, 0, 1, 2, 3
	vmovdqu		16 * \row(MASKS), ROW\row\()_L
.endr
	_start_digest
.Lrolling_pair:
	_load_pair
	_add_rows	X, ROW0, ROW2, .Lx_lanes
	_add_rows	Y, ROW1, ROW3, .Ly_lanes
.rept 2
	_g512_round	ROW0_L, ROW1_L, ROW2_L, ROW3_L, TMP0_L, TMP1_L, TMP2_L
	_g512_round	ROW2_L, ROW3_L, ROW0_L, ROW1_L, TMP0_L, TMP1_L, TMP2_L
.endr
	_f128_pair
	dec		PAIRS
	jnz		.Lrolling_pair

.irp row, 0, 1, 2, 3
	vmovdqu		ROW\row\()_L, 16 * \row(MASKS)
.endr
	_store_digest	SUM
	RET
SYM_FUNC_END(multimix_pairs_rolling_avx2)

/* Adding a digest to a branch works on 64-bit words in their natural order. */
	.set		DST, %rdi
	.set		SRC, %rsi
	.set		DIGEST, %rdx

.macro	_apply_digest	op
	vbroadcasti128	.Lbswap64(%rip), TMP1
.irp offset, 0, 32
	vmovdqu		\offset(SRC), TMP0
	vpshufb		TMP1, TMP0, TMP0
	\op		\offset(DIGEST), TMP0, TMP0
	vpshufb		TMP1, TMP0, TMP0
	vmovdqu		TMP0, \offset(DST)
.endr
	RET
.endm

// void multimix_add_avx2(u8 *dst, const u8 *src, const struct g512_state *digest)
SYM_FUNC_START(multimix_add_avx2)
	_apply_digest	vpaddq
SYM_FUNC_END(multimix_add_avx2)

// void multimix_sub_avx2(u8 *dst, const u8 *src, const struct g512_state *digest)
SYM_FUNC_START(multimix_sub_avx2)
	_apply_digest	vpsubq
SYM_FUNC_END(multimix_sub_avx2)
