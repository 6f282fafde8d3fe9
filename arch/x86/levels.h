/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembler macros that let one body serve every back end of x86-64:
 *
 *	avx2	two blocks to a register, one in each 128-bit lane
 *	ssse3	one block to a register
 *	sse2	the same, but without pshufb it swaps bytes in six steps
 *
 * Bodies are written in SSE's two-operand form, and need no register moves.
 * Nothing but our own tables is aligned, so SSE cannot take operands from memory.
 *
 * checkpatch reads this as C.
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,SPACING,TRAILING_SEMICOLON
 * checkpatch-ignore: MULTISTATEMENT_MACRO_USE_DO_WHILE
 */
#ifndef ARCH_X86_LEVELS_H
#define ARCH_X86_LEVELS_H

#include <linux/linkage.h>

#include "backends.h"

// Make NAME_LEVEL() from the macro _NAME, for each back end.
#define INSTANCE(level, name, body)		\
	_level level;				\
	SYM_FUNC_START(name##_##level);		\
	body;					\
	SYM_FUNC_END(name##_##level);
#define LEAF(level, priority, feature, leave, name) INSTANCE(level, name, _##name)
#define FOR_EACH_LEVEL(name) BACKENDS(LEAF, name)

// The same for one that calls others, and so takes the level.  Clang warns if that goes unused.
#define CALLER(level, priority, feature, leave, name) INSTANCE(level, name, _##name level)
#define CALLER_FOR_EACH_LEVEL(name) BACKENDS(CALLER, name)

// Set VL, the bytes in a register, and name the registers by the file's _names.
.macro	_level		level
	.set		VL, 16
	.set		HAVE_PSHUFB, 1
.ifc \level, avx2
	.set		VL, 32
.endif
.ifc \level, sse2
	.set		HAVE_PSHUFB, 0
.endif
	.set		LANES, VL / 16
	_names
.endm

// Name a register of VL bytes, and its low lane NAME_L.
.macro	_vector		name, number
.if VL == 32
	.set		\name, %ymm\number
.else
	.set		\name, %xmm\number
.endif
	.set		\name\()_L, %xmm\number
.endm

// \dst = \dst op \src
.macro	_op		op, src, dst
.if VL == 32
	v\op		\src, \dst, \dst
.else
	\op		\src, \dst
.endif
.endm

.macro	_move		src, dst
.if VL == 32
	vmovdqu		\src, \dst
.else
	movdqu		\src, \dst
.endif
.endm

// _op with an operand in memory
.macro	_op_from	op, address, dst, tmp
.if VL == 32
	v\op		\address, \dst, \dst
.else
	movdqu		\address, \tmp
	\op		\tmp, \dst
.endif
.endm

// The same 16 bytes in each lane
.macro	_broadcast	address, dst
.if VL == 32
	vbroadcasti128	\address, \dst
.else
	movdqu		\address, \dst
.endif
.endm

// In each lane, \dst = the words \a, \b, \c and \d of \src
.macro	_pick		a, b, c, d, src, dst
.if VL == 32
	vpshufd		$\a + 4 * \b + 16 * \c + 64 * \d, \src, \dst
.else
	pshufd		$\a + 4 * \b + 16 * \c + 64 * \d, \src, \dst
.endif
.endm

// Without pshufb: swap the bytes of 16-bit words, once \words has put those in order.
.macro	_swap_slowly	words, x, tmp
	pshuflw		$\words, \x, \x
	pshufhw		$\words, \x, \x
	movdqa		\x, \tmp
	psrlw		$8, \x
	psllw		$8, \tmp
	por		\tmp, \x
.endm

.macro	_bswap64	x, tmp
.if HAVE_PSHUFB
	_op		pshufb, .Lbswap64(%rip), \x
.else
	_swap_slowly	0x1b, \x, \tmp
.endif
.endm

	.pushsection	.rodata
	.p2align	5
.Lbswap64:
.rept 2
	.byte		7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8
.endr
	.popsection

#endif /* ARCH_X86_LEVELS_H */
