/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros for Multimix on x86-64.  For each block, with the masked words
 * x0..x3 and y0..y3, F-128 adds to the digest z
 *
 *	z[i]     += x[i] * y[i]
 *	z[i + 4] += u[i] * v[i],  u[i] = x[i] + x[i + 1] + x[i + 2]
 *				  v[i] = y[i + 1] + y[i + 2] + y[i + 3]
 *
 * A block takes one 128-bit lane of each of
 *
 *	X = (x0, x1, x2, x3)		Y = (y1, y2, y3, y0)
 *
 * With Y turned by one word, u and v are the same sum, and the shuffles that
 * make it also bring every factor of z[0..3] to a word that pmuludq reads.
 * backends.h stores the masks in this order.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING,LINE_SPACING
 */
#ifndef ARCH_X86_MULTIMIX_H
#define ARCH_X86_MULTIMIX_H

#include "g512.h"

.macro	_names
	_rows		A, 0, 1, 2, 3	// a state of G512, or a finished digest
	_vector		Z20, 4		// (z[2], z[0])
	_vector		Z13, 5
	_vector		Z46, 6
	_vector		Z57, 7
	_vector		X, 8
	_vector		Y, 9
	_vector		TMP0, 10
	_vector		TMP1, 11
	_vector		TMP2, 12
	_vector		TMP3, 13
	_vector		X_ORDER, 14
	_vector		Y_ORDER, 15
.endm

	.pushsection	.rodata
	.p2align	4
.Lx_order:
	.byte		3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12
.Ly_order:
	.byte		7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12, 3, 2, 1, 0
	.popsection

.macro	_start_digest
.if HAVE_PSHUFB
	_broadcast	.Lx_order(%rip), X_ORDER
	_broadcast	.Ly_order(%rip), Y_ORDER
.endif
.irp z, Z20, Z13, Z46, Z57
	_op		pxor, \z, \z
.endr
.endm

// From big-endian bytes to X and Y
.macro	_order_words
.if HAVE_PSHUFB
	_op		pshufb, X_ORDER, X
	_op		pshufb, Y_ORDER, Y
.else
	_swap_slowly	0xb1, X, TMP0
	_swap_slowly	0xb1, Y, TMP1
	_pick		1, 2, 3, 0, Y, Y
.endif
.endm

// Load as many blocks as there are lanes, and store their bytes at any \copy.
.macro	_load_blocks	offset, src, copy
.if VL == 16
	movdqu		\offset(\src), X
	movdqu		\offset+16(\src), Y
.ifnb \copy
	movdqu		X, \offset(\copy)
	movdqu		Y, \offset+16(\copy)
.endif
.else
.ifb \copy
	vmovdqu		\offset(\src), X_L
	vmovdqu		\offset+16(\src), Y_L
	vinserti128	$1, \offset+32(\src), X, X
	vinserti128	$1, \offset+48(\src), Y, Y
.else
	vmovdqu		\offset(\src), TMP0
	vmovdqu		\offset+32(\src), TMP1
	vmovdqu		TMP0, \offset(\copy)
	vmovdqu		TMP1, \offset+32(\copy)
	vinserti128	$1, TMP1_L, TMP0, X
	vperm2i128	$0x31, TMP1, TMP0, Y
.endif
.endif
	_order_words
.endm

// \dst has the odd words of \src where pmuludq reads them.
.macro	_odd_words	src, dst
.if VL == 32
	vpsrlq		$32, \src, \dst
.else
	_pick		1, 1, 3, 3, \src, \dst
.endif
.endm

// \z += \a * \b, which overwrites \b
.macro	_multiply_add	z, a, b
	_op		pmuludq, \a, \b
	_op		paddq, \b, \z
.endm

.macro	_f128
	_pick		1, 2, 3, 0, X, TMP0	// x1, x3 in the even words
	_pick		2, 3, 0, 1, X, TMP1	// x2, x0
	_pick		1, 2, 3, 0, Y, TMP2	// y2, y0
	_pick		2, 3, 0, 1, Y, TMP3
	_op		paddd, TMP0, X
	_op		paddd, Y, TMP3
	_op		paddd, TMP1, X		// u
	_op		paddd, TMP2, TMP3	// v
	_multiply_add	Z13, TMP0, Y
	_multiply_add	Z20, TMP1, TMP2

	_odd_words	X, TMP0
	_odd_words	TMP3, TMP1
	_multiply_add	Z46, X, TMP3
	_multiply_add	Z57, TMP0, TMP1
.endm

.macro	_hash_blocks	offset, src, mask_offset, masks, copy
	_load_blocks	\offset, \src, \copy
	_op_from	paddd, \mask_offset(\masks), X, TMP0
	_op_from	paddd, \mask_offset+32(\masks), Y, TMP1
	_f128
.endm

// Hash the pair at \offset(\src) under the masks at \mask_offset(\masks).
.macro	_hash_pair	offset, src, mask_offset, masks, copy
	_hash_blocks	\offset, \src, \mask_offset, \masks, \copy
.if LANES == 1
	_hash_blocks	\offset+32, \src, \mask_offset+16, \masks, \copy
.endif
.endm

// Hash \count pairs, at least one, and advance all of these registers.
.macro	_hash_pairs	count, src, masks, copy
.Lpair\@:
	_hash_pair	0, \src, 0, \masks, \copy
	add		$64, \src
	add		$64, \masks
.ifnb \copy
	add		$64, \copy
.endif
	dec		\count
	jnz		.Lpair\@
.endm

// Two rows of the digest, from (z0, z2) in \even and (z1, z3) in \odd
.macro	_digest_rows	first, second, even, odd
.if VL == 32
	vextracti128	$1, \even, TMP0_L
	vextracti128	$1, \odd, TMP1_L
	vpaddq		TMP0_L, \even\()_L, \even\()_L
	vpaddq		TMP1_L, \odd\()_L, \odd\()_L
.endif
	_move		\even\()_L, TMP0_L
	_op		punpcklqdq, \odd\()_L, TMP0_L
	_op		punpckhqdq, \odd\()_L, \even\()_L
	_op		paddq, TMP0_L, \first
	_op		paddq, \even\()_L, \second
.endm

// A = the struct g512_state at \offset(\start) + the terms
.macro	_finish_digest	start, offset=0
	_load_rows	\start, \offset
	_pick		2, 3, 0, 1, Z20, Z20
	_digest_rows	A_0_L, A_1_L, Z20, Z13
	_digest_rows	A_2_L, A_3_L, Z46, Z57
.endm

// On 64-bit big-endian words, 16 bytes of \dst = those of \src \op \row
.macro	_apply_row	op, row, to, from
	_move		\from, TMP0_L
	_bswap64	TMP0_L, TMP1_L
	_op		\op, \row, TMP0_L
	_bswap64	TMP0_L, TMP1_L
	_move		TMP0_L, \to
.endm

// The same for a branch, with the digest in A
.macro	_apply_digest	op, dst_offset, dst, src_offset, src
	_apply_row	\op, A_0_L, \dst_offset+0(\dst), \src_offset+0(\src)
	_apply_row	\op, A_1_L, \dst_offset+16(\dst), \src_offset+16(\src)
	_apply_row	\op, A_2_L, \dst_offset+32(\dst), \src_offset+32(\src)
	_apply_row	\op, A_3_L, \dst_offset+48(\dst), \src_offset+48(\src)
.endm

#endif /* ARCH_X86_MULTIMIX_H */
