/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Multimix on little-endian ARMv6.  For each block, with the masked words x0..x3 and
 * y0..y3, F-128 adds to the digest z
 *
 *	z[i]     += x[i] * y[i]
 *	z[i + 4] += u[i] * v[i],  u[i] = x[i] + x[i + 1] + x[i + 2]
 *				  v[i] = y[i + 1] + y[i + 2] + y[i + 3]
 *
 * The block fills the registers, so the digest lives on the stack.
 */
#include <linux/linkage.h>

#include "registers.h"

#ifndef __ARMEB__

	SRC		.req	r4
	MASKS		.req	r5
	_state		X0, X1, X2, X3, Y0, Y1, Y2, Y3

	// The stack.  ldm takes no offset, so the digest starts with z[6].
	.set		Z0, 16
	.set		END, 64		// of the run
	.set		COUNT, 68	// of runs
	.set		SUM, 72		// where the function pushes r0
	.set		RUN, 76		// and r3

#define BLOCK		{X0, X1, X2, X3, Y0, Y1, Y2, Y3}

// Load the masks of four words of \block into the TMPs.
#ifdef MASK_SLOT
// In arch/arm the masks are in NEON's order, and each takes a load of its own.
#define MASK_AT(block, word) [MASKS, 4 * MASK_SLOT(block, word)]
.macro	_load_masks	block, first
	ldr		TMP0, MASK_AT(\block, \first + 0)
	ldr		TMP1, MASK_AT(\block, \first + 1)
	ldr		TMP2, MASK_AT(\block, \first + 2)
	ldr		TMP3, MASK_AT(\block, \first + 3)
.if \block == 1 && \first == 4
	add		MASKS, MASKS, #64
.endif
.endm
#else
.macro	_load_masks	block, first
	ldm		MASKS!, {TMP0-TMP3}
.endm
#endif

.macro	_swap_bytes	words:vararg
.irp word, \words
	rev		\word, \word
.endr
.endm

.macro	_move_z		op, low, high, i
	\op		\low, \high, [sp, #8 * ((\i + 2) % 8)]
.endm

// One block.  z[7] comes in TMP0 and TMP1, and stays there.  The second block of a
// pair also finds out whether the input has ended.
.macro	_hash_block	block
	ldm		SRC!, {X0, X1, X2, X3}
	_move_z		strd, TMP0, TMP1, 7
	ldm		SRC!, {Y0, Y1, Y2, Y3}
	_swap_bytes	X0, X1
	_load_masks	\block, 0
	_swap_bytes	X2, X3, Y0, Y1
	add		X0, X0, TMP0
	add		X1, X1, TMP1
	add		X2, X2, TMP2
	add		X3, X3, TMP3
	_load_masks	\block, 4
	_swap_bytes	Y2, Y3
	add		Y0, Y0, TMP0
	add		Y1, Y1, TMP1
	_move_z		ldrd, TMP0, TMP1, 0
	add		Y2, Y2, TMP2
	add		Y3, Y3, TMP3
	_move_z		ldrd, TMP2, TMP3, 1

	umlal		TMP0, TMP1, X0, Y0
	umlal		TMP2, TMP3, X1, Y1
	_move_z		strd, TMP0, TMP1, 0
	_move_z		ldrd, TMP0, TMP1, 2
	_move_z		strd, TMP2, TMP3, 1
	_move_z		ldrd, TMP2, TMP3, 3
	umlal		TMP0, TMP1, X2, Y2
	umlal		TMP2, TMP3, X3, Y3
	_move_z		strd, TMP0, TMP1, 2

	add		TMP0, X0, X1
	add		TMP1, X2, X3
	_move_z		strd, TMP2, TMP3, 3
	add		X2, X2, TMP0		// u0
	add		X1, X1, TMP1		// u1
	add		X0, X0, TMP1		// u2
	add		X3, X3, TMP0		// u3
	_move_z		ldrd, TMP0, TMP1, 4
	add		TMP2, Y2, Y3
	add		TMP3, Y0, Y1
	add		Y1, Y1, TMP2		// v0
	add		Y0, Y0, TMP2		// v1
	add		Y3, Y3, TMP3		// v2
	add		Y2, Y2, TMP3		// v3
	_move_z		ldrd, TMP2, TMP3, 5

	umlal		TMP0, TMP1, X2, Y1
	ldm		sp, {X2, Y1}
	umlal		TMP2, TMP3, X1, Y0
	_move_z		strd, TMP0, TMP1, 4
.if \block
	ldr		X1, [sp, #END]
.endif
	_move_z		ldrd, TMP0, TMP1, 7
	umlal		X2, Y1, X0, Y3
	umlal		TMP0, TMP1, X3, Y2
	stm		sp, {X2, Y1}
.if \block
	cmp		SRC, X1
.endif
	_move_z		strd, TMP2, TMP3, 5
.endm

	.text

// As multimix_copy_pairs() in lib/xymmer/loops.h, for data that is aligned for words
SYM_FUNC_START(multimix_copy_aligned_pairs)
	push		{r0, r3-r11, ip, lr}
	sub		sp, sp, #SUM
	mov		MASKS, r2
	add		r0, sp, #Z0
	ldm		r1!, BLOCK
	ldr		r2, [sp, #SUM + 48]
	stm		r0!, BLOCK
	str		r2, [sp, #COUNT]
	ldm		r1!, {X0, X1, X2, X3, Y0, Y1}
	stm		r0, {X0, X1, X2, X3}
	stm		sp, {Y0, Y1}
	ldm		r1, {TMP0, TMP1}

	// TMP3 is the next struct multimix_run.
.Lrun:
	ldm		TMP3!, {TMP2, SRC, X0}
	str		TMP3, [sp, #RUN]
	add		TMP3, TMP2, X0, lsl #6
	cmp		TMP2, SRC
	str		TMP3, [sp, #END]
	beq		.Lpair
	str		TMP2, [sp, #8]		// the idle place of z[7]
.Lcopy:
.rept 2
	ldm		SRC!, BLOCK
	stm		TMP2!, BLOCK
.endr
	cmp		TMP2, TMP3
	bne		.Lcopy
	ldr		SRC, [sp, #8]

.Lpair:
	_hash_block	0
	_hash_block	1
	bne		.Lpair

	ldr		TMP2, [sp, #COUNT]
	ldr		TMP3, [sp, #RUN]
	subs		TMP2, TMP2, #1
	str		TMP2, [sp, #COUNT]
	bne		.Lrun

	add		r5, sp, #Z0
	ldr		r4, [sp, #SUM]
	ldm		r5!, BLOCK
	stm		r4!, BLOCK
	ldm		r5, {X0, X1, X2, X3}
	ldm		sp, {Y0, Y1}
	stm		r4!, {X0, X1, X2, X3, Y0, Y1}
	stm		r4, {TMP0, TMP1}

	mov		r4, sp
	_wipe		r4, 64
	add		sp, sp, #SUM + 8
	pop		{r4-r11, ip, pc}
SYM_FUNC_END(multimix_copy_aligned_pairs)

// On big-endian 64-bit words, r0[] = r1[] with r2[], by \low and then \high with the carry
.macro	_apply_digest	low, high
	push		{r4-r9}
.rept 4
	ldm		r1!, {r6-r9}
	ldm		r2!, {r3-r5, ip}
	_swap_bytes	r7, r6, r9, r8
	\low		r7, r7, r3
	\high		r6, r6, r4
	\low		r9, r9, r5
	\high		r8, r8, ip
	_swap_bytes	r7, r6, r9, r8
	stm		r0!, {r6-r9}
.endr
	pop		{r4-r9}
	bx		lr
.endm

// As multimix_add() and multimix_sub(), likewise
SYM_FUNC_START(multimix_add_aligned)
	_apply_digest	adds, adc
SYM_FUNC_END(multimix_add_aligned)

SYM_FUNC_START(multimix_sub_aligned)
	_apply_digest	subs, sbc
SYM_FUNC_END(multimix_sub_aligned)

#endif /* !__ARMEB__ */
