/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mystrium on a whole sector, on AArch64 NEON.  lib/mystrium/mystrium.c explains the
 * rounds, and arch/sector.h defines the functions.
 *
 * At 512 bytes the steps are so short that calls and moves between them would take a
 * third of the time.  Here digests and branches stay in registers, the tweak is hashed
 * once, and the scalar unit hashes half of the sector, as scalar.h explains.
 *
 * Sixteen words come in three orders:
 *
 *	words	q0 q1 q2 q3, which Multimix's stored masks fit
 *	sums	q1 q0 q3 q2, as two 64-bit numbers, which hashing words gives
 *	rows	q3 q2 q1 q0, which G512 takes, and which hashing rows gives
 */
#include <linux/linkage.h>

#include "g512-neon.h"
#include "../sector.h"
#include "../xymmer_index.h"

#ifndef __AARCH64EB__

	DST		.req	x0
	SRC		.req	x1
	END		.req	x2	// of DST
	TWEAK		.req	x3
	MASKS		.req	x4
	TERMS		.req	x5
	RETURN		.req	x7

	// Where a pass stands.  The first reads SRC, and the second DST.
	S_TEXT		.req	x1
	S_COPY		.req	x3	// in the first pass
	S_HEAD		.req	x3	// in the second
	S_MASKS		.req	x6

	// The stack, above the saved registers: the branches of decryption
	.set		LEFT, 80
	.set		RIGHT, 144
	.set		BRANCHES_SIZE, 128

// Name a vector NAME, and NAME_Q for loads and stores.
.macro	_vector		name, number
	\name		.req	v\number
	\name\()_Q	.req	q\number
.endm

.macro	_vectors	name, n0, n1, n2, n3
	_vector		\name\()_0, \n0
	_vector		\name\()_1, \n1
	_vector		\name\()_2, \n2
	_vector		\name\()_3, \n3
.endm

	_vectors	A, 0, 1, 2, 3		// a block of output, or the pair being hashed
	_vectors	B, 4, 5, 6, 7		// a second block, or the right branch
	_vectors	HEAD, 8, 9, 10, 11	// the left branch
	_vectors	Z, 12, 13, 14, 15	// the digest that waits for the second pass
	_vectors	T, 16, 17, 18, 19	// the digest being made, and then q + Enc(j)
	_vectors	K, 20, 21, 22, 23	// masks, or other text
	_vectors	TMP, 24, 25, 26, 27
	STEP0		.req	v28		// Enc(j + 1) - Enc(j), in rows 0 and 1
	STEP1		.req	v29
	ENC_32		.req	v30		// row 0 of Enc(32), whose other rows are zero

	// The scratch of G512, and where its first round reads q + Enc(j)
	A_TMP0		.req	TMP_0
	A_TMP1		.req	TMP_1
	B_TMP0		.req	TMP_2
	B_TMP1		.req	TMP_3
	A_IN0		.req	T_0
	A_IN1		.req	T_1
	A_IN2		.req	T_2
	A_IN3		.req	T_3
	B_IN0		.req	K_0
	B_IN1		.req	K_1
	B_IN2		.req	T_2
	B_IN3		.req	T_3

/* Moving and reordering, a vector at a time */

.macro	_each		step, arguments:vararg
.irp i, 0, 1, 2, 3
	\step		\i, \arguments
.endr
.endm

// The same, beginning with the rows that a permutation finishes first
.macro	_each_row	step, arguments:vararg
.irp i, 2, 3, 0, 1
	\step		\i, \arguments
.endr
.endm

.macro	_load		i, to, base, offset
	_v_load		\to\()_\i, \base, (\offset + 16 * \i)
.endm

.macro	_store		i, from, base, offset
	_v_store	\from\()_\i, \base, (\offset + 16 * \i)
.endm

.macro	_op		i, op, lanes, to, a, b
	_v		\op	\to\()_\i\().\lanes, \a\()_\i\().\lanes, \b\()_\i\().\lanes
.endm

.macro	_unary		i, op, lanes, to, from
	_v		\op	\to\()_\i\().\lanes, \from\()_\i\().\lanes
.endm

// Each of these changes of order also undoes itself.
.macro	_bytes_to_words	i, to, from
	_unary		\i, rev32, 16b, \to, \from
.endm

.macro	_bytes_to_sums	i, to, from
	_unary		\i, rev64, 16b, \to, \from
.endm

.macro	_bytes_to_rows	i, to, from
	_v		tbl	\to\()_\i\().16b, {\from\()_\i\().16b}, REVERSE.16b
.endm

.macro	_sums_to_words	i, to, from
	_unary		\i, rev64, 4s, \to, \from
.endm

.macro	_sums_to_rows	i, to, from
	_v		ext	\to\()_\i\().16b, \from\()_\i\().16b, \from\()_\i\().16b, #8
.endm

/* Multimix.  multimix-neon.S explains F-128. */

.macro	_spread_lane	i, to, from
	_v		dup	\to\()_\i\().4s, \from\().s[\i]
.endm

// \z += F-128 of the masked pair in A, in words
.macro	_f128_pair	z, first=umlal
	_v		addp	TMP_0.4s, A_0.4s, A_1.4s
	_v		addp	TMP_1.4s, A_2.4s, A_3.4s
	_v		\first	\z\()_0.2d, A_0.2s, A_1.2s
	_v		umlal	\z\()_0.2d, A_2.2s, A_3.2s
	_v		addp	TMP_0.4s, TMP_0.4s, TMP_1.4s
	_v		\first\()2 \z\()_1.2d, A_0.4s, A_1.4s
	_v		umlal2	\z\()_1.2d, A_2.4s, A_3.4s
	_v		ext	A_0.16b, A_0.16b, A_0.16b, #12
	_v		ext	A_2.16b, A_2.16b, A_2.16b, #12
	_each		_spread_lane, K, TMP_0
	_each		_op, sub, 4s, K, K, A
	_v		\first	\z\()_2.2d, K_0.2s, K_1.2s
	_v		umlal	\z\()_2.2d, K_2.2s, K_3.2s
	_v		\first\()2 \z\()_3.2d, K_0.4s, K_1.4s
	_v		umlal2	\z\()_3.2d, K_2.4s, K_3.4s
.endm

// F-128 of one masked block, with a shorter chain.  \turn is 4 for words and 12 for rows.
.macro	_f128_block	op, x, y, turn, xy_low, xy_high, uv_low, uv_high
	_v		\op	\xy_low\().2d, \x\().2s, \y\().2s
	_v		\op\()2	\xy_high\().2d, \x\().4s, \y\().4s
	_v		rev64	TMP_0.4s, \y\().4s
	_v		ext	TMP_1.16b, \x\().16b, \x\().16b, #\turn
	_v		add	\y\().4s, \y\().4s, TMP_0.4s
	_v		ext	TMP_2.16b, \x\().16b, \x\().16b, #8
	_v		ext	\y\().16b, \y\().16b, \y\().16b, #8
	_v		add	\x\().4s, \x\().4s, TMP_1.4s
	_v		add	\y\().4s, \y\().4s, TMP_0.4s
	_v		add	\x\().4s, \x\().4s, TMP_2.4s
	_v		\op	\uv_low\().2d, \x\().2s, \y\().2s
	_v		\op\()2	\uv_high\().2d, \x\().4s, \y\().4s
.endm

// \z += the pair \rows under the masks in K, all in rows
.macro	_hash_rows	z, rows
	_each_row	_op, add, 4s, K, K, \rows
	_f128_block	umlal, K_2, K_3, 12, \z\()_1, \z\()_0, \z\()_3, \z\()_2
	_f128_block	umlal, K_0, K_1, 12, \z\()_1, \z\()_0, \z\()_3, \z\()_2
.endm

// \z += the pair \from, which \to_words brings to that order, under the masks at \offset(\masks)
.macro	_hash_pair	z, to_words, from, masks, offset, first=umlal
.irp i, 0, 1, 2, 3
	_load		\i, K, \masks, \offset
	\to_words	\i, A, \from
.endr
	_each		_op, add, 4s, A, A, K
	_f128_pair	\z, \first
.endm

// Z = F-128 of the tweak's own block, in sums.  The next block is in the padded terms.
.macro	_hash_tweak
	_load		0, K, MASKS, 0
	_bytes_to_words	0, Z, Z
	_load		1, K, MASKS, 0
	_bytes_to_words	1, Z, Z
	_op		0, add, 4s, K, K, Z
	_op		1, add, 4s, K, K, Z
	_f128_block	umull, K_0, K_1, 4, Z_0, Z_1, Z_2, Z_3
.endm

.macro	_load_scalar_term i, term
.if \i == 0
	ldp		SZ0, SZ1, [TERMS, #\term]
.elseif \i == 1
	ldp		SZ2, SZ3, [TERMS, #\term + 16]
.elseif \i == 2
	ldp		SZ4, SZ5, [TERMS, #\term + 32]
.else
	ldp		SZ6, SZ7, [TERMS, #\term + 48]
.endif
.endm

// K = the scalar unit's digest, with \low and \high as each vector's lanes
.macro	_take_scalar_digest a0, a1, b0, b1, c0, c1, d0, d1
	fmov		d20, \a0
	fmov		d21, \b0
	fmov		d22, \c0
	fmov		d23, \d0
	mov		K_0.d[1], \a1
	mov		K_1.d[1], \b1
	mov		K_2.d[1], \c1
	mov		K_3.d[1], \d1
.endm

// \to = \from + the scalar unit's digest, in sums
.macro	_join_sums	to, from
	_take_scalar_digest SZ0, SZ1, SZ2, SZ3, SZ4, SZ5, SZ6, SZ7
	_each		_op, add, 2d, \to, \from, K
.endm

// The same, with \to in rows
.macro	_join_rows	to, from
	_take_scalar_digest SZ1, SZ0, SZ3, SZ2, SZ5, SZ4, SZ7, SZ6
	_each		_sums_to_rows, \to, \from
	_each		_op, add, 2d, \to, \to, K
.endm

/* Xymmer */

/*
 * A permutation that runs alone waits in each round: on an A53, two cycles for its
 * products and one for its next factors.  A macro given as \meanwhile says what to do
 * then, in lines that each take one vector in each of four rounds from \first on.  A line
 * for a wait of no cycles must be scalar, and gets an idle second slot.
 */
.macro	_in_waits	cycles, first, step, arguments:vararg
.irp i, 0, 1, 2, 3
.if .Lwait == \cycles && .Lround == \first + \i
	\step		\i, \arguments
.endif
.endr
.endm

.macro	_idle
.endm

.macro	_lone_round	z0, z1, row0, row1, row2, row3, meanwhile
	_g512_multiply	A, \row0, \row1
	.set		.Lwait, 2
	\meanwhile
	_g512_add	A, \z0, \z1, \row2, \row3
	.set		.Lwait, 0
	\meanwhile
	_g512_pair_sums	A, \z0, \z1
	_g512_mix	A, \z0, \z1
	.set		.Lwait, 1
	\meanwhile
	.set		.Lround, .Lround + 1
.endm

// A = G512[6](T), in rounds that count from \first
.macro	_permute_alone	meanwhile, first=0
	.set		.Lround, \first
	_lone_round	2, 3, IN0, IN1, IN2, IN3, \meanwhile
	_lone_round	0, 1, 2, 3, IN0, IN1, \meanwhile
.rept 2
	_lone_round	2, 3, 0, 1, 2, 3, \meanwhile
	_lone_round	0, 1, 2, 3, 0, 1, \meanwhile
.endr
.endm

// T = FF(q, 32) + Enc(0), from T = q + Enc(32)
.macro	_next_stage	meanwhile=_idle
	_permute_alone	\meanwhile
	movi		STEP1.4s, #1
	_each_row	_op, eor, 16b, T, T, A
	add		T_0.4s, T_0.4s, STEP0.4s
	add		T_1.4s, T_1.4s, STEP1.4s
.endm

// The same from a digest in T
.macro	_first_stage	meanwhile
	add		T_0.4s, T_0.4s, ENC_32.4s
	_next_stage	\meanwhile
.endm

// B ^= the first block of the stream of the digest in T.  Between rounds 6 and 11,
// \meanwhile must do the other half of the feed-forward, B ^= T.
.macro	_xor_branch	meanwhile
	_first_stage	\meanwhile
	_permute_alone	\meanwhile, 6
	_each_row	_op, eor, 16b, B, B, A
.endm

.macro	_step		to, from
	_v		add	\to\()_IN1.4s, \from\()_IN1.4s, STEP1.4s
	_v		add	\to\()_IN0.4s, \from\()_IN0.4s, STEP0.4s
	_v		add	STEP1.4s, STEP1.4s, STEP1.4s
.endm

.macro	_feed_forward	i, b
	_v		eor	\b\()_\i\().16b, \b\()_\i\().16b, \b\()_IN\i\().16b
.endm

// A and B = the next two blocks of output, in rows
.macro	_two_blocks
	_step		B, A
	_g512_round	2, 3, IN0, IN1, IN2, IN3, A, B
	_g512_round	0, 1, 2, 3, IN0, IN1, A, B
.rept 2
	_g512_odd_round	A, B
	_g512_even_round A, B
.endr
	_each_row	_feed_forward, A
	_each_row	_feed_forward, B
	_step		A, B
.endm

// XOR the block at \offset(S_TEXT) with the rows \b.
.macro	_xor_body	b, offset
.irp i, 0, 1, 2, 3
	_load		\i, TMP, S_TEXT, \offset
	_bytes_to_rows	\i, \b, \b
.endr
	_each		_op, eor, 16b, \b, \b, TMP
	_each		_store, \b, S_TEXT, \offset
.endm

	.text

/*
 * The first pass copies the body to DST, and hashes it into T and the scalar unit's
 * digest.  Each function does the first six pairs, beside its own work on the head.
 * The scalar unit takes the first three of those, and of each further eight.
 */
.macro	_copy_and_hash	offset, masks_offset=0
	_each		_load, A, S_TEXT, \offset
.irp i, 0, 1, 2, 3
	_store		\i, A, S_COPY, \offset
	_bytes_to_words	\i, A, A
	_load		\i, K, S_MASKS, (\offset + \masks_offset)
.endr
	_each		_op, add, 4s, A, A, K
	_f128_pair	T
.endm

// The body follows \before pairs of other input to the hash, and ends in \term.
.macro	_enter		before, term
	add		END, DST, END
	mov		RETURN, x30
	_load		0, Z, TWEAK, 0
	add		S_MASKS, MASKS, #64 * \before
	_load		1, Z, TWEAK, 0
	mov		S_COPY, DST
	_push_scalars
	_each		_load_scalar_term, \term
	_deal		3, offset=128, copying=1
	.set		.Lmasks_ahead, 0
.endm

.macro	_finish_first_pass
	_v		movi	STEP0.4s, #ENC_STEP
	_end_deal
	mov		ST1_W, #ENC_STEP * (XYMMER_STAGE_BLOCKS + 1)
	add		S_COPY, S_COPY, #512
	_load_reverse	ST0
	cmp		S_COPY, END
	dup		ENC_32.4s, ST1_W
	b.eq		.Lhashed\@
	bl		rest_of_first_pass
.Lhashed\@:
.endm

SYM_CODE_START_LOCAL(rest_of_first_pass)
	add		S_MASKS, S_MASKS, #6 * 64
.Leight_pairs:
	add		S_TEXT, S_TEXT, #8 * 64
	_deal		3, copying=1
.irp pair, 3, 4, 5, 6, 7
	_copy_and_hash	(64 * \pair)
.endr
	_end_deal
	add		S_COPY, S_COPY, #8 * 64
	add		S_MASKS, S_MASKS, #8 * 64
	cmp		S_COPY, END
	b.ne		.Leight_pairs
	ret
SYM_CODE_END(rest_of_first_pass)

/*
 * The second pass XORs HEAD and the body with the stream in T, and also stores HEAD at
 * S_HEAD.  It hashes the result under S_MASKS: the scalar unit takes the two blocks
 * before those being made, and the last block goes to Z.  Sectors have an odd number.
 */
.macro	_beside_last_block
	_in_waits	2, 0, _load, B, S_TEXT, 128
.if .Lwait < 2 || .Lround >= 4
.rept 2 * .Lwait
	_spare_slot	memory
.endr
.endif
.endm

SYM_CODE_START_LOCAL(second_pass)
	add		S_TEXT, DST, #64
	sub		END, END, #3 * 64
	_two_blocks
	_each		_bytes_to_rows, A, A
	_each		_op, eor, 16b, HEAD, HEAD, A
	_each		_store, HEAD, S_HEAD, 0
	_xor_body	B, 64

.Ltwo_blocks:
	_deal		2, split=1
	_two_blocks
	_xor_body	A, 128
	_xor_body	B, 192
	add		S_HEAD, S_TEXT, #128
	_end_deal
	add		S_TEXT, S_TEXT, #128
	add		S_MASKS, S_MASKS, #128
	cmp		S_TEXT, END
	b.eq		.Llast_block
	sub		ST0, S_TEXT, DST
	cmp		ST0, #64 * (XYMMER_STAGE_BLOCKS - 1)
	b.ne		.Ltwo_blocks
	_next_stage
	b		.Ltwo_blocks

.Llast_block:
	_deal		2
	_permute_alone	_beside_last_block
	_each_row	_feed_forward, A
	_each_row	_bytes_to_rows, A, A
	_each_row	_op, eor, 16b, A, A, B
	_each_row	_store, A, S_TEXT, 128
	_hash_pair	Z, _bytes_to_words, A, S_MASKS, 128
	_end_deal
	ret
SYM_CODE_END(second_pass)

// Get ready to hash R in rows: K = its masks, and T = the tweak's digest and the term.
.macro	_while_making_r
	_in_waits	2, 0, _load, K, MASKS, NARROW_PADDED
	_in_waits	1, 0, _bytes_to_rows, B, B
	_in_waits	1, 2, _op, add, 2d, Z, Z, K
	_in_waits	2, 4, _load, K, MASKS, 64
	_in_waits	1, 6, _op, eor, 16b, B, B, T
	_in_waits	2, 8, _sums_to_words, K, K
	_in_waits	2, 8, _sums_to_rows, T, Z
	_in_waits	1, 8, _sums_to_rows, K, K
.endm

// Z = R, to which the second pass adds, and HEAD = L's bytes
.macro	_before_encrypting_pass
	_in_waits	2, 0, _load_scalar_term, WIDE_PLAIN
	_in_waits	1, 0, _sums_to_rows, Z, B
	_in_waits	2, 2, _bytes_to_sums, HEAD, HEAD
.endm

SYM_FUNC_START(mystrium_encrypt_sector_neon)
	_enter		2, WIDE_PADDED

	// HEAD = L = T + Multimix(U), and B = U
	_each		_load, HEAD, SRC, 0
.irp i, 0, 1, 2, 3
	_load		\i, TMP, MASKS, NARROW_PLAIN
	_bytes_to_sums	\i, HEAD, HEAD
.endr
.irp i, 0, 1, 2, 3
	_load		\i, B, SRC, 64
	_op		\i, add, 2d, HEAD, HEAD, TMP
.endr
	_hash_pair	HEAD, _bytes_to_words, B, MASKS, 0

	// T = Multimix(W; L || V)
	_hash_tweak
	_hash_pair	T, _sums_to_words, HEAD, MASKS, 64, umull
	_each		_op, add, 2d, T, T, Z
.irp pair, 5, 6, 7
	_copy_and_hash	(64 * \pair), -128
.endr
	_finish_first_pass
	_join_rows	T, T

	// B = R = U ^ Xymmer(W; L || V)
	_xor_branch	_while_making_r

	// X || Z = (L || V) ^ Xymmer(W; R)
	_hash_rows	T, B
	_first_stage	_before_encrypting_pass
	mov		S_HEAD, DST
	mov		S_MASKS, MASKS
	bl		second_pass

	// Y = R + Multimix(X || Z)
	_join_sums	Z, Z
	_each		_bytes_to_sums, Z, Z
	_pop_scalars
	_each		_store, Z, DST, 64
	ret		RETURN
SYM_FUNC_END(mystrium_encrypt_sector_neon)

.macro	_before_decrypting_pass
	_in_waits	2, 0, _load_scalar_term, WIDE_PADDED
	_in_waits	1, 0, _store, B, sp, RIGHT
.endm

.macro	_wipe		i, offset
	stp		xzr, xzr, [sp, #\offset + 16 * \i]
.endm

// B = R, and get ready to hash U: K = its masks, Z = its term, and HEAD = L in sums.
.macro	_while_making_u
	_in_waits	0, 0, _wipe, LEFT
	_in_waits	0, 4, _wipe, RIGHT
	_in_waits	2, 0, _load, B, sp, RIGHT
	_in_waits	1, 0, _bytes_to_sums, HEAD, HEAD
	_in_waits	2, 4, _load, Z, MASKS, NARROW_PLAIN
	_in_waits	1, 4, _sums_to_rows, B, B
	_in_waits	2, 8, _load, K, MASKS, 0
	_in_waits	1, 8, _op, eor, 16b, B, B, T
.endm

SYM_FUNC_START(mystrium_decrypt_sector_neon)
	sub		sp, sp, #BRANCHES_SIZE
	_enter		1, WIDE_PLAIN

	// B = R = Y - Multimix(X || Z), and HEAD = X
	_hash_tweak
	_each		_load, HEAD, SRC, 0
	_hash_pair	T, _bytes_to_words, HEAD, MASKS, 0, umull
.irp pair, 5, 6, 7
	_copy_and_hash	(64 * \pair), -128
.endr
	_each		_load, B, SRC, 64
	_each		_bytes_to_sums, B, B
	_finish_first_pass
	_each		_op, sub, 2d, B, B, T
	_take_scalar_digest SZ0, SZ1, SZ2, SZ3, SZ4, SZ5, SZ6, SZ7
	_each		_load, T, MASKS, NARROW_PADDED
	_each		_op, add, 2d, T, T, Z
	_each		_op, sub, 2d, B, B, K

	// L || V = (X || Z) ^ Xymmer(W; R)
	_hash_pair	T, _sums_to_words, B, MASKS, 64
	_each		_sums_to_rows, T, T
	_first_stage	_before_decrypting_pass
	add		S_HEAD, sp, #LEFT
	add		S_MASKS, MASKS, #64
	bl		second_pass

	// B = U = R ^ Xymmer(W; L || V)
	_join_rows	T, Z
	_xor_branch	_while_making_u
	_each_row	_bytes_to_rows, B, B

	// T = L - Multimix(U)
	_each_row	_bytes_to_words, A, B
	_each_row	_op, add, 4s, A, A, K
	_each		_store, B, DST, 64
	_f128_pair	Z
	_pop_scalars
	_each		_op, sub, 2d, HEAD, HEAD, Z
	_each		_bytes_to_sums, HEAD, HEAD
	_each		_store, HEAD, DST, 0
	add		sp, sp, #BRANCHES_SIZE
	ret		RETURN
SYM_FUNC_END(mystrium_decrypt_sector_neon)

#endif /* !__AARCH64EB__ */
