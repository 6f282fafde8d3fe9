/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Assembler macros that the AVX2 files share.
 *
 * checkpatch reads this as C.  checkpatch-ignore: SPACING
 */
#ifndef ARCH_X86_AVX2_H
#define ARCH_X86_AVX2_H

// vpshufd's selector for the words that become the words 0..3 of each lane
#define LANES(a, b, c, d)	((a) | (b) << 2 | (c) << 4 | (d) << 6)

// Name a ymm register, and its low lane NAME_L.
.macro	_vector		name, number
	.set		\name, %ymm\number
	.set		\name\()_L, %xmm\number
.endm

#endif /* ARCH_X86_AVX2_H */
