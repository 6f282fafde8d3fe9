/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer's expansion on little-endian ARMv6:  FF(q, j) = t ^ G512[6](t),  t = q + Enc(j).
 *
 * A round of G512 makes eight new words from the last eight and the eight before.  The
 * last are in W0 to W7.  All go to a chain on the stack, which the rounds read two steps
 * behind where they write:
 *
 *	t[8..15]  t[0..7]  round 1  round 2  round 3  round 4  round 5
 *
 * Each link holds q3 q2 q7 q6, which mix together, and then q1 q0 q5 q4.
 */
#include <linux/linkage.h>

#include "../xymmer_index.h"
#include "registers.h"

#ifndef __ARMEB__

	READ		.req	r4
	WRITE		.req	r5
	DST		.req	r4	// between permutations
	SRC		.req	r5
	_state		W1, W0, W3, W2, W5, W4, W7, W6	// as in a struct g512_state

	// The stack.  The last four are the arguments, where the function pushes them.
	.set		T_HIGH, 0
	.set		T_LOW, 32
	.set		ROUND_5, 6 * 32
	.set		CHAIN_SIZE, 7 * 32
	.set		POWER, CHAIN_SIZE	// 2^j
	.set		POINTERS, CHAIN_SIZE + 8
	.set		BLOCKS, POINTERS + 8
	.set		STAGE, POINTERS + 12
	.set		INDEX, POINTERS + 56

#define ALL_W		{W1, W0, W3, W2, W5, W4, W7, W6}
#define EARLY_W		{W3, W2, W7, W6}
#define LATE_W		{W1, W0, W5, W4}

// Algorithm 5.  No instruction waits, if EARLY_W was written first.
.macro	_round		stored=1
	umull		W6, W2, W2, W6		// d5, d4
	umull		W7, W3, W3, W7		// d7, d6
	ldm		READ!, {TMP0-TMP3}
	umull		W5, W1, W1, W5		// d3, d2
	add		W7, W7, TMP2		// x7
	add		W3, W3, TMP3		// x6
	add		W5, W5, TMP0		// x3
	add		W1, W1, TMP1		// x2
	ldm		READ!, {TMP0-TMP3}
	umull		W4, W0, W0, W4		// d1, d0
	add		TMP2, TMP2, W6		// x5
	add		TMP3, TMP3, W2		// x4
	add		TMP0, TMP0, W4		// x1
	add		TMP1, TMP1, W0		// x0

	add		W0, W1, W5
	add		W4, W3, W7
	add		W6, W3, W0
	add		W7, W7, W0
	add		W2, W1, W4
	add		W3, W5, W4
.if \stored
	stm		WRITE!, EARLY_W
.endif
	add		W4, TMP0, TMP1
	add		W0, TMP2, TMP3
	add		W1, TMP0, W0
	add		W0, TMP1, W0
	add		W5, TMP2, W4
	add		W4, TMP3, W4
.if \stored
	stm		WRITE!, LATE_W
.endif
.endm

// W += (\multiple, \power), and store it as t[0..7].
.macro	_add_enc	multiple, power
	add		WRITE, sp, #T_LOW
	add		W3, W3, \multiple
	add		W2, W2, \multiple
	add		W7, W7, \power
	add		W6, W6, \power
	stm		WRITE!, EARLY_W
	add		W1, W1, \multiple
	add		W0, W0, \multiple
	add		W5, W5, \power
	add		W4, W4, \power
	stm		WRITE!, LATE_W
.endm

// W = the first half of G512[6](t), with the second in ROUND_5
.macro	_permute
	mov		READ, sp
.rept 5
	_round
.endr
	_round		stored=0
.endm

.macro	_load_two	offset, first, second
	ldrd		\first, \second, [sp, #\offset]
.endm

.macro	_xor_two	a, b, first, second
	eor		\a, \a, \first
	eor		\b, \b, \second
.endm

// W ^= the half of t at \offset(sp)
.macro	_feed_forward	offset
	_load_two	\offset, TMP0, TMP1
	_load_two	(\offset + 8), TMP2, TMP3
	_xor_two	W3, W2, TMP0, TMP1
	_load_two	(\offset + 16), TMP0, TMP1
	_xor_two	W7, W6, TMP2, TMP3
	_load_two	(\offset + 24), TMP2, TMP3
	_xor_two	W1, W0, TMP0, TMP1
	_xor_two	W5, W4, TMP2, TMP3
.endm

// W = the link at \offset(sp)
.macro	_load_link	offset
	add		W4, sp, #\offset
	ldm		W4!, EARLY_W
	ldm		W4, LATE_W
.endm

// XOR 32 bytes of the message with W.
.macro	_xor_half
	ldm		SRC!, {TMP0-TMP3}
.irp q, W3, W2, W1, W0
	rev		\q, \q
.endr
	_xor_two	TMP0, TMP1, W0, W1
	_xor_two	TMP2, TMP3, W2, W3
	ldm		SRC!, {W1, W0, W3, W2}
	rev		W4, W4
	stm		DST!, {TMP0-TMP3}
.irp q, W5, W6, W7
	rev		\q, \q
.endr
	_xor_two	W1, W0, W4, W5
	_xor_two	W3, W2, W6, W7
	stm		DST!, {W1, W0, W3, W2}
.endm

	.text

// As xymmer_xor_blocks() in lib/xymmer/loops.h, for data that is aligned for words
SYM_FUNC_START(xymmer_xor_aligned_blocks)
	push		{r0-r11, ip, lr}
	sub		sp, sp, #POINTERS
	ldr		TMP2, [sp, #INDEX]

	// t = TMP3 + Enc(TMP2)
.Lfrom_stage:
	add		TMP0, TMP3, #32
	mov		WRITE, sp
	ldm		TMP0, ALL_W
	mov		TMP0, #ENC_STEP
	mov		TMP1, #1
	stm		WRITE!, EARLY_W
	mla		TMP0, TMP2, TMP0, TMP0
	stm		WRITE, LATE_W
	lsls		TMP1, TMP1, TMP2	// zero for the next stage
	ldm		TMP3, ALL_W
	str		TMP1, [sp, #POWER]
	ldr		TMP2, [sp, #BLOCKS]
	_add_enc	TMP0, TMP1
	beq		.Lnext_stage
	cmp		TMP2, #0
	beq		.Ldone

.Lblock:
	_permute
	ldrd		DST, SRC, [sp, #POINTERS]
	_feed_forward	T_LOW
	_xor_half
	_load_link	ROUND_5
	_feed_forward	T_HIGH
	_xor_half

	// The step from j to j + 1 is (251, 2^j).
	ldr		TMP0, [sp, #BLOCKS]
	ldr		TMP1, [sp, #POWER]
	strd		DST, SRC, [sp, #POINTERS]
	subs		TMP0, TMP0, #1
	beq		.Ldone
	_load_link	T_LOW
	add		TMP2, TMP1, TMP1
	str		TMP0, [sp, #BLOCKS]
	str		TMP2, [sp, #POWER]
	_add_enc	#ENC_STEP, TMP1
	b		.Lblock

.Lnext_stage:
	_permute
	ldr		DST, [sp, #STAGE]
	_feed_forward	T_LOW
	stm		DST!, ALL_W
	_load_link	ROUND_5
	_feed_forward	T_HIGH
	stm		DST, ALL_W
	sub		TMP3, DST, #32
	mov		TMP2, #0
	b		.Lfrom_stage

.Ldone:
	mov		WRITE, sp
	_wipe		WRITE, CHAIN_SIZE
	add		sp, sp, #POINTERS + 16
	pop		{r4-r11, ip, pc}
SYM_FUNC_END(xymmer_xor_aligned_blocks)

#endif /* !__ARMEB__ */
