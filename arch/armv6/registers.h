/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the assembly of ARMv6 has in common.  It is tuned for the ARM1176, where
 *
 *  - a long multiplication holds up issue for three cycles, and its high word takes five;
 *  - a loaded word takes three cycles, or four as a factor or for rev;
 *  - ldm and stm issue in one cycle, and then move two words a cycle beside other work.
 *
 * Eight words of state, four of scratch and two pointers take all the registers.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING
 */
#ifndef ARCH_ARMV6_REGISTERS_H
#define ARCH_ARMV6_REGISTERS_H

	.syntax		unified
#if __ARM_ARCH < 6
	.arch		armv6
#endif

	// ldrd moves these in pairs.
	TMP0		.req	r0
	TMP1		.req	r1
	TMP2		.req	r2
	TMP3		.req	r3

// Name the eight registers of state, in the order in which ldm fills them.
.macro	_state		a, b, c, d, e, f, g, h
	\a		.req	r6
	\b		.req	r7
	\c		.req	r8
	\d		.req	r9
	\e		.req	r10
	\f		.req	r11
	\g		.req	ip
	\h		.req	lr
.endm

// Zero \size bytes from \address on, and advance that.
.macro	_wipe		address, size
.irp tmp, TMP0, TMP1, TMP2, TMP3
	mov		\tmp, #0
.endr
.rept \size / 16
	stm		\address!, {TMP0-TMP3}
.endr
.endm

#endif /* ARCH_ARMV6_REGISTERS_H */
