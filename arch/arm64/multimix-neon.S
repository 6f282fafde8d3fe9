/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Multimix on AArch64 NEON, tuned for the in-order Cortex-A53.  For each block,
 * with the masked words x0..x3 and y0..y3, F-128 adds to the digest z
 *
 *	z[i]     += x[i] * y[i]
 *	z[i + 4] += u[i] * v[i],  u[i] = sum(x) - x[i - 1],  v[i] = sum(y) - y[i]
 *
 * The blocks of a pair are M and N, and each of x, y, u and v is one vector.
 * Nothing is transposed, since ld4 and a tbl of several registers are slow on
 * the A53; instead three addp give all four sums of a pair.  Z_0..Z_3 hold two
 * words of z each.  In a long run the scalar unit takes a quarter of the pairs.
 *  lib/xymmer/loops.h defines the functions.
 */
#include <linux/linkage.h>

#include "g512-neon.h"

	M_X		.req	v0
	M_Y		.req	v1
	N_X		.req	v2
	N_Y		.req	v3
	M_U		.req	v4
	M_V		.req	v5
	N_U		.req	v6
	N_V		.req	v7
	Z_0		.req	v8
	Z_1		.req	v9
	Z_2		.req	v10
	Z_3		.req	v11
	M_HALF_SUMS	.req	v12
	N_HALF_SUMS	.req	v13
	SUMS		.req	v14	// sum(x) and sum(y) of M, then of N

	// A pair's masks, and the rest of what G512 needs to make the next
	A_0		.req	v16
	A_1		.req	v17
	A_2		.req	v18
	A_3		.req	v19
	A_4		.req	v20
	A_5		.req	v21
	A_6		.req	v22
	A_7		.req	v23
	A_TMP0		.req	v24
	A_TMP1		.req	v25

.macro	_add_masks
	_v		add	M_X.4s, M_X.4s, A_0.4s
	_v		add	M_Y.4s, M_Y.4s, A_1.4s
	_v		add	N_X.4s, N_X.4s, A_2.4s
	_v		add	N_Y.4s, N_Y.4s, A_3.4s
.endm

// Add the products of lanes 0 and 1 to \z_low, and of lanes 2 and 3 to \z_high.
.macro	_multiply_rows	z_low, z_high, x, y
	_v		umlal	\z_low\().2d, \x\().2s, \y\().2s
	_v		umlal2	\z_high\().2d, \x\().4s, \y\().4s
.endm

// The same for M and N.  The A53 forwards a sum only to the very next instruction.
.macro	_multiply_both	z_low, z_high, x, y
	_v		umlal	\z_low\().2d, M_\x\().2s, M_\y\().2s
	_v		umlal	\z_low\().2d, N_\x\().2s, N_\y\().2s
	_v		umlal2	\z_high\().2d, M_\x\().4s, M_\y\().4s
	_v		umlal2	\z_high\().2d, N_\x\().4s, N_\y\().4s
.endm

.macro	_f128_half_sums	b
	_v		addp	\b\()_HALF_SUMS.4s, \b\()_X.4s, \b\()_Y.4s
.endm

// Finish the sums, and rotate each x by \bytes to put x[i - 1] beside y[i].
.macro	_f128_sums	bytes
	_v		addp	SUMS.4s, M_HALF_SUMS.4s, N_HALF_SUMS.4s
	_v		ext	M_X.16b, M_X.16b, M_X.16b, #\bytes
	_v		ext	N_X.16b, N_X.16b, N_X.16b, #\bytes
.endm

.macro	_f128_spread_sums
	_v		dup	M_U.4s, SUMS.s[0]
	_v		dup	M_V.4s, SUMS.s[1]
	_v		dup	N_U.4s, SUMS.s[2]
	_v		dup	N_V.4s, SUMS.s[3]
.endm

.macro	_f128_u_and_v	b
	_v		sub	\b\()_U.4s, \b\()_U.4s, \b\()_X.4s
	_v		sub	\b\()_V.4s, \b\()_V.4s, \b\()_Y.4s
.endm

	.text

/* With stored masks, words and digest are in their natural order. */

	SUM		.req	x0
	START		.req	x1
	MASKS		.req	x2
	SRC		.req	x3
	PAIRS		.req	x4
	COPY		.req	x7

	S_TEXT		.req	SRC
	S_MASKS		.req	MASKS
	S_COPY		.req	COPY

	// From this many pairs on, the scalar unit repays the saving of its registers.
	.set		MIN_PAIRS_TO_SHARE, 12
	.set		SLOTS_OF_A_PAIR, 29

.macro	_hash_pair	copying
	ld1		{M_X.16b-N_Y.16b}, [SRC], #64
	ld1		{A_0.4s-A_3.4s}, [MASKS], #64
	.set		.Ltext_ahead, .Ltext_ahead - 64
	.set		.Lmasks_ahead, .Lmasks_ahead - 64
.if \copying
	st1		{M_X.16b-N_Y.16b}, [COPY], #64
	.set		.Lcopy_ahead, .Lcopy_ahead - 64
.endif
.irp row, M_X.16b, M_Y.16b, N_X.16b, N_Y.16b
	_v		rev32	\row, \row
.endr
	_add_masks
	_f128_half_sums	M
	_f128_half_sums	N
	_multiply_both	Z_0, Z_1, X, Y
	_f128_sums	12
	_f128_spread_sums
	_f128_u_and_v	M
	_f128_u_and_v	N
	_multiply_both	Z_2, Z_3, U, V
.endm

.macro	_add_scalar_sums z, first, second
	fmov		d24, \first
	mov		A_TMP0.d[1], \second
	add		\z\().2d, \z\().2d, A_TMP0.2d
.endm

// Hash PAIRS pairs, which may be none, and leave that 0.
.macro	_hash_run	copying
	cmp		PAIRS, #MIN_PAIRS_TO_SHARE
	b.lo		.Lrest\@
	_push_scalars
.irp z, SZ0, SZ1, SZ2, SZ3, SZ4, SZ5, SZ6, SZ7
	mov		\z, xzr
.endr
.Lfour_pairs\@:
	// The fourth is the scalar unit's.
	_deal		1, 3*SLOTS_OF_A_PAIR, 192, \copying
.rept 3
	_hash_pair	\copying
.endr
	_end_deal
	sub		PAIRS, PAIRS, #4
	add		SRC, SRC, #64
	add		MASKS, MASKS, #64
.if \copying
	add		COPY, COPY, #64
.endif
	cmp		PAIRS, #4
	b.hs		.Lfour_pairs\@
	_add_scalar_sums Z_0, SZ0, SZ1
	_add_scalar_sums Z_1, SZ2, SZ3
	_add_scalar_sums Z_2, SZ4, SZ5
	_add_scalar_sums Z_3, SZ6, SZ7
	_pop_scalars
.Lrest\@:
	cbz		PAIRS, .Ldone\@
.Lpair\@:
	subs		PAIRS, PAIRS, #1
	_hash_pair	\copying
	b.ne		.Lpair\@
.Ldone\@:
.endm

// void multimix_pairs_neon(struct g512_state *sum, const struct g512_state *start,
//			    const struct multimix_masks *masks,
//			    const u8 *head, size_t head_pairs,
//			    const u8 *tail, size_t tail_pairs)
SYM_FUNC_START(multimix_pairs_neon)
	TAIL		.req	x5
	LATER_PAIRS	.req	x6

	ld1		{Z_0.2d-Z_3.2d}, [START]
.Lrun:
	_hash_run	0

	// Go round once more for the tail.
	mov		SRC, TAIL
	mov		PAIRS, LATER_PAIRS
	mov		LATER_PAIRS, #0
	cbnz		PAIRS, .Lrun

	st1		{Z_0.2d-Z_3.2d}, [SUM]
	ret
SYM_FUNC_END(multimix_pairs_neon)

// void multimix_copy_pairs_neon(struct g512_state *sum, const struct g512_state *start,
//				 const struct multimix_masks *masks,
//				 const struct multimix_run *runs, size_t count)
SYM_FUNC_START(multimix_copy_pairs_neon)
	RUNS		.req	x5
	COUNT		.req	x6

	mov		RUNS, x3
	mov		COUNT, x4
	ld1		{Z_0.2d-Z_3.2d}, [START]
.Lcopied_run:
	ldp		COPY, SRC, [RUNS], #16
	ldr		PAIRS, [RUNS], #8
	sub		COUNT, COUNT, #1
	_hash_run	1
	cbnz		COUNT, .Lcopied_run

	st1		{Z_0.2d-Z_3.2d}, [SUM]
	ret

	.unreq		MASKS
	.unreq		SRC
	.unreq		PAIRS
SYM_FUNC_END(multimix_copy_pairs_neon)

/*
 * Past the stored masks, blocks and digest take G512's layout, backwards rows,
 * so that the mask state A is added just as it stands.  G512[4] is one serial
 * chain, indented here, and the hashing fills the gaps between its steps.  The
 * first two rounds write to rows 4..7, which keeps the masks until they are used.
 */

// void multimix_pairs_rolling_neon(struct g512_state *sum,
//				    struct g512_state *masks,
//				    const u8 *src, size_t pairs)
SYM_FUNC_START(multimix_pairs_rolling_neon)
	MASKS		.req	x1
	SRC		.req	x2
	PAIRS		.req	x3
	ADDRESS		.req	x4

	_load_rows	A, MASKS
	_load_rows	Z, SUM
	_load_reverse	ADDRESS
.Lrolling_pair:
	  _g512_multiply A, 0, 1
	ld1		{M_X.16b, M_Y.16b}, [SRC], #32
	  _g512_add	A, 4, 5, 2, 3
	ld1		{N_X.16b, N_Y.16b}, [SRC], #32
	  _g512_pair_sums A, 4, 5
	_reverse_rows	M_X, M_Y
	  _g512_mix	A, 4, 5
	_reverse_rows	N_X, N_Y

	  _g512_multiply A, 4, 5
	_add_masks
	  _g512_add	A, 6, 7, 0, 1
	_f128_half_sums	M
	_f128_half_sums	N
	  _g512_pair_sums A, 6, 7
	_multiply_rows	Z_1, Z_0, M_X, M_Y
	  _g512_mix	A, 6, 7
	_multiply_rows	Z_1, Z_0, N_X, N_Y

	  _g512_multiply A, 6, 7
	_f128_sums	4
	  _g512_add	A, 2, 3, 4, 5
	_f128_spread_sums
	  _g512_pair_sums A, 2, 3
	  _g512_mix	A, 2, 3
	_f128_u_and_v	M

	  _g512_multiply A, 2, 3
	_f128_u_and_v	N
	subs		PAIRS, PAIRS, #1
	  _g512_add	A, 0, 1, 6, 7
	_multiply_rows	Z_3, Z_2, M_U, M_V
	  _g512_pair_sums A, 0, 1
	  _g512_mix	A, 0, 1
	_multiply_rows	Z_3, Z_2, N_U, N_V
	b.ne		.Lrolling_pair

	_store_rows	A, MASKS, A
	_store_rows	Z, SUM, Z
	ret

	.unreq		MASKS
	.unreq		SRC
	.unreq		PAIRS
SYM_FUNC_END(multimix_pairs_rolling_neon)

// void multimix_make_masks_neon(struct multimix_masks *masks,
//				 struct g512_state *state, size_t pairs)
SYM_FUNC_START(multimix_make_masks_neon)
	MASKS		.req	x0
	STATE		.req	x1
	PAIRS		.req	x2

	_load_rows	A, STATE
.Lnext_masks:
.irp row, 0, 1, 2, 3
	rev64		Z_\row\().4s, A_\row\().4s
	_swap_halves	Z_\row, Z_\row
.endr
	st1		{Z_0.4s-Z_3.4s}, [MASKS], #64
.rept 2
	_g512_odd_round	A
	_g512_even_round A
.endr
	subs		PAIRS, PAIRS, #1
	b.ne		.Lnext_masks

	_store_rows	A, STATE, A
	ret
SYM_FUNC_END(multimix_make_masks_neon)

/* Adding a digest to a branch works on 64-bit words in their natural order. */
	DST		.req	x0
	SRC		.req	x1
	DIGEST		.req	x2

.macro	_swap_bytes	rows:vararg
.irp row, \rows
	rev64		\row, \row
.endr
.endm

.macro	_apply_digest	op
	ld1		{A_0.16b-A_3.16b}, [SRC]
	ld1		{Z_0.2d-Z_3.2d}, [DIGEST]
	_swap_bytes	A_0.16b, A_1.16b, A_2.16b, A_3.16b
	\op		A_0.2d, A_0.2d, Z_0.2d
	\op		A_1.2d, A_1.2d, Z_1.2d
	\op		A_2.2d, A_2.2d, Z_2.2d
	\op		A_3.2d, A_3.2d, Z_3.2d
	_swap_bytes	A_0.16b, A_1.16b, A_2.16b, A_3.16b
	st1		{A_0.16b-A_3.16b}, [DST]
	ret
.endm

// void multimix_add_neon(u8 *dst, const u8 *src, const struct g512_state *digest)
SYM_FUNC_START(multimix_add_neon)
	_apply_digest	add
SYM_FUNC_END(multimix_add_neon)

// void multimix_sub_neon(u8 *dst, const u8 *src, const struct g512_state *digest)
SYM_FUNC_START(multimix_sub_neon)
	_apply_digest	sub
SYM_FUNC_END(multimix_sub_neon)
