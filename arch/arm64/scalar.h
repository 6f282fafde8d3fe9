/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros that run Multimix in the scalar unit, beside a vector loop.
 *
 * A Cortex-A53 issues two instructions a cycle, but only one full vector, so its
 * second slot is idle in our loops.  A pair of blocks takes 80 scalar instructions,
 * which fit there.  An A72 takes about as long either way.
 *
 * The scalar code is written once, in order, in _scalar_block.  _deal starts a run
 * of it, and from then on each vector instruction that is written with _v is
 * followed by its share.  umaddl never comes straight after a load or a store, which
 * is the A53's erratum 835769.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING,SUSPECT_CODE_INDENT
 */
#ifndef ARCH_ARM64_SCALAR_H
#define ARCH_ARM64_SCALAR_H

// Name a register NAME, and its low half NAME_W.
.macro	_scalar		name, number
	\name		.req	x\number
	\name\()_W	.req	w\number
.endm

	// The digest
	SZ0		.req	x8
	SZ1		.req	x9
	SZ2		.req	x10
	SZ3		.req	x11
	SZ4		.req	x12
	SZ5		.req	x13
	SZ6		.req	x14
	SZ7		.req	x15

	// The masked words, and scratch.  x18 may be the kernel's shadow call stack.
	_scalar		SX0, 16
	_scalar		SX1, 17
	_scalar		SX2, 19
	_scalar		SX3, 20
	_scalar		SY0, 21
	_scalar		SY1, 22
	_scalar		SY2, 23
	_scalar		SY3, 24
	_scalar		ST0, 25
	_scalar		ST1, 26
	_scalar		ST2, 27
	_scalar		ST3, 28

.macro	_push_scalars
	stp		x19, x20, [sp, #-80]!
	stp		x21, x22, [sp, #16]
	stp		x23, x24, [sp, #32]
	stp		x25, x26, [sp, #48]
	stp		x27, x28, [sp, #64]
.endm

.macro	_pop_scalars
	ldp		x21, x22, [sp, #16]
	ldp		x23, x24, [sp, #32]
	ldp		x25, x26, [sp, #48]
	ldp		x27, x28, [sp, #64]
	ldp		x19, x20, [sp], #80
.endm

// Move the digest from or to a struct g512_state, with \op as ldp or stp.
.macro	_move_scalar_sum op, address
	\op		SZ0, SZ1, [\address]
	\op		SZ2, SZ3, [\address, #16]
	\op		SZ4, SZ5, [\address, #32]
	\op		SZ6, SZ7, [\address, #48]
.endm

	// What a scalar instruction occupies, in the order of what it can stand beside
	.set		.Ladder, 0
	.set		.Lmultiplier, 1
	.set		.Lmemory, 2

// One instruction of _scalar_block.  Only the one that is due is emitted, if it fits here.
.macro	_s		unit, instruction:vararg
.if .Lcounted == .Ldue && .L\unit <= .Lallowed && !(.L\unit == .Lmultiplier && .Lafter_memory)
	\instruction
	.set		.Ldealt, .Ldealt + 1
	.set		.Lafter_memory, .L\unit == .Lmemory
.endif
	.set		.Lcounted, .Lcounted + 1
.endm

.macro	_s_from_big_endian x
#ifdef __AARCH64EB__
	_s		adder, nop
#else
	_s		adder, rev \x, \x
#endif
.endm

// F-128 of the block at \text + .Ltext, under the masks at S_MASKS + .Lmasks, in
// .Lblock_steps instructions.  None is close behind one that it needs.
.macro	_scalar_block	text
	_s		memory, ldr ST0, [\text, #.Ltext]
	_s		memory, ldr ST1, [\text, #.Ltext + 8]
	_s		memory, ldr ST2, [\text, #.Ltext + 16]
	_s		memory, ldr ST3, [\text, #.Ltext + 24]
	_s		memory, ldp SX0_W, SX1_W, [S_MASKS, #.Lmasks]
	_s		memory, ldp SX2_W, SX3_W, [S_MASKS, #.Lmasks + 8]
	_s		memory, ldp SY0_W, SY1_W, [S_MASKS, #.Lmasks + 16]
	_s		memory, ldp SY2_W, SY3_W, [S_MASKS, #.Lmasks + 24]
.if .Lcopying
	_s		memory, stp ST0, ST1, [S_COPY, #.Lcopy]
	_s		memory, stp ST2, ST3, [S_COPY, #.Lcopy + 16]
.endif
.irp t, ST0, ST1, ST2, ST3
	_s_from_big_endian \t
.endr
	_s		adder, add SX0, SX0, ST0, lsr #32
	_s		adder, add SX2, SX2, ST1, lsr #32
	_s		adder, add SY0, SY0, ST2, lsr #32
	_s		adder, add SY2, SY2, ST3, lsr #32
	_s		adder, add SX1_W, SX1_W, ST0_W
	_s		adder, add SX3_W, SX3_W, ST1_W
	_s		adder, add SY1_W, SY1_W, ST2_W
	_s		adder, add SY3_W, SY3_W, ST3_W

	_s		adder, add ST0_W, SX0_W, SX1_W
	_s		adder, add ST1_W, SX2_W, SX3_W
	_s		adder, add ST2_W, SY0_W, SY1_W
	_s		adder, add ST3_W, SY2_W, SY3_W
	_s		multiplier, umaddl SZ0, SX0_W, SY0_W, SZ0
	_s		multiplier, umaddl SZ1, SX1_W, SY1_W, SZ1
	_s		multiplier, umaddl SZ2, SX2_W, SY2_W, SZ2
	_s		multiplier, umaddl SZ3, SX3_W, SY3_W, SZ3

	_s		adder, add SX2_W, SX2_W, ST0_W	// u0
	_s		adder, add SY1_W, SY1_W, ST3_W	// v0
	_s		adder, add SX1_W, SX1_W, ST1_W	// u1
	_s		adder, add SY0_W, SY0_W, ST3_W	// v1
	_s		adder, add SX0_W, SX0_W, ST1_W	// u2
	_s		adder, add SY3_W, SY3_W, ST2_W	// v2
	_s		adder, add SX3_W, SX3_W, ST0_W	// u3
	_s		adder, add SY2_W, SY2_W, ST2_W	// v3
	_s		multiplier, umaddl SZ4, SX2_W, SY1_W, SZ4
	_s		multiplier, umaddl SZ5, SX1_W, SY0_W, SZ5
	_s		multiplier, umaddl SZ6, SX0_W, SY3_W, SZ6
	_s		multiplier, umaddl SZ7, SX3_W, SY2_W, SZ7
.endm

// Spread the hash of \pairs pairs, from \offset on, over the next \slots slots.  By
// default each slot takes one instruction.  With \split, the first pair is at S_HEAD.
.macro	_deal		pairs, slots=.Lsteps, offset=0, copying=0, split=0
	.set		.Lcopying, \copying
	.set		.Lsplit, \split
	.set		.Lblock_steps, 40 + 2 * \copying
	.set		.Lsteps, 2 * \pairs * .Lblock_steps
	.set		.Lslots, \slots
	.set		.Ldealt, 0
	.set		.Lseen, 0
	// The loop lowers these whenever it advances that pointer.
	.set		.Ltext_ahead, \offset
	.set		.Lmasks_ahead, \offset
	.set		.Lcopy_ahead, \offset
.endm

.macro	_deal_one	allowed=memory
	.set		.Lallowed, .L\allowed
	.set		.Lblock, .Ldealt / .Lblock_steps
	.set		.Ltext, .Ltext_ahead + 32 * .Lblock
	.set		.Lmasks, .Lmasks_ahead + 32 * .Lblock
	.set		.Lcopy, .Lcopy_ahead + 32 * .Lblock
	.set		.Ldue, .Ldealt - .Lblock * .Lblock_steps
	.set		.Lcounted, 0
.if .Lsplit && .Lblock < 2
	_scalar_block	S_HEAD
.else
	_scalar_block	S_TEXT
.endif
.endm

// A vector instruction that leaves the second slot of its cycle free
.macro	_v		instruction:vararg
	\instruction
	.set		.Lafter_memory, 0
.if .Lseen < .Lslots
	.set		.Lseen, .Lseen + 1
.if .Lsteps > .Lslots
	// What is too much goes in twos, which fill a cycle of their own.
	.set		.Lshare, .Lseen + 2 * ((.Lsteps - .Lslots) * .Lseen / (2 * .Lslots))
.else
	.set		.Lshare, .Lsteps * .Lseen / .Lslots
.endif
.rept .Lshare - .Ldealt
	_deal_one
.endr
.endif
.endm

// A slot that only some instructions can take, in a run with the default slots
.macro	_spare_slot	allowed
.if .Ldealt < .Lsteps
	_deal_one	\allowed
	.set		.Lseen, .Ldealt
.endif
.endm

// Loading a vector takes two cycles, and storing one takes one.
.macro	_v_load		vector, base, offset
	_spare_slot	multiplier
	ldr		\vector\()_Q, [\base, #\offset]
	.set		.Lafter_memory, 1
	_spare_slot	adder
.endm

.macro	_v_store	vector, base, offset
	str		\vector\()_Q, [\base, #\offset]
	.set		.Lafter_memory, 1
	_spare_slot	adder
.endm

// Emit what has found no slot.
.macro	_end_deal
.rept .Lsteps - .Ldealt
	_deal_one
.endr
.if .Ldealt < .Lsteps
	.error		"a run must not end straight after a load or a store"
.endif
	_deal		0
.endm

	// Until a run starts, _v adds nothing.
	.set		.Lafter_memory, 0
	_deal		0

#endif /* ARCH_ARM64_SCALAR_H */
