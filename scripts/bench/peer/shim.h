/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the files from Linux's source expect of the headers that they include,
 * which are empty here.  Where the kernel has a cost that a process cannot have
 * (masking interrupts, return thunks), the peer goes free.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE,SPACING,EXPORT_SYMBOL
 * checkpatch-ignore: PREFER_DEFINED_ATTRIBUTE_MACRO,NEW_TYPEDEFS,MACRO_ARG_UNUSED
 * checkpatch-ignore: IS_ENABLED_CONFIG
 */
#ifndef BENCH_SHIM_H
#define BENCH_SHIM_H

#ifdef __ASSEMBLER__

#include "../../../port/user/linux/linkage.h"

#define SYM_FUNC_START_LOCAL(name)	.p2align 4; name:
#define SYM_FUNC_ALIAS_LOCAL(alias, name) alias = name
#define SYM_TYPED_FUNC_START		SYM_FUNC_START
#define ENTRY(name)			.globl name; .p2align 2; name:
#define WEAK				ENTRY
#define ENDPROC				SYM_FUNC_END
#define FRAME_BEGIN
#define FRAME_END

#ifdef __arm__
#define __LINUX_ARM_ARCH__	__ARM_ARCH
#define L1_CACHE_SHIFT		6
#define ARM(code...)		code
#define PLD(code...)		code
#define THUMB(code...)
#define CALGN(code...)
#define UNWIND(code...)
#define W(instruction)		instruction
#define lspull			lsr
#define lspush			lsl

	.macro	mov_l, dst, value
#if __ARM_ARCH >= 7
	movw	\dst, #:lower16:\value
	movt	\dst, #:upper16:\value
#else
	ldr	\dst, =\value
#endif
	.endm

	.irp	condition,, eq, ne
	.macro	ret\condition, address
	bx\condition \address
	.endm
	.endr

	.macro	save_and_disable_irqs, flags
	.endm

	.macro	restore_irqs, flags
	.endm
#endif

#ifdef __aarch64__
#define L1_CACHE_SHIFT		6
#define CPU_BE(code...)

	.macro	adr_l, dst, symbol
	adrp	\dst, \symbol
	add	\dst, \dst, :lo12:\symbol
	.endm

	/* The only caller saves all ten registers. */
	.macro	frame_push, count
	stp	x29, x30, [sp, #-96]!
	mov	x29, sp
	stp	x19, x20, [sp, #16]
	stp	x21, x22, [sp, #32]
	stp	x23, x24, [sp, #48]
	stp	x25, x26, [sp, #64]
	stp	x27, x28, [sp, #80]
	.endm

	.macro	frame_pop
	ldp	x19, x20, [sp, #16]
	ldp	x21, x22, [sp, #32]
	ldp	x23, x24, [sp, #48]
	ldp	x25, x26, [sp, #64]
	ldp	x27, x28, [sp, #80]
	ldp	x29, x30, [sp], #96
	.endm
#endif

#else /* C */

#include "../../../port/user/base.h"

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 u128;
#endif

#define __aligned(bytes)	__attribute__((aligned(bytes)))
#define __alias(name)		__attribute__((alias(#name)))
#define __cacheline_aligned	__aligned(64)
#define ____cacheline_aligned	__aligned(64)
#define ror32(x, n)		((x) >> (n) | (x) << (32 - (n)))
#define local_irq_save(flags)	((flags) = 0)
#define local_irq_restore(flags) ((void)(flags))
#define IS_ENABLED(option)	0
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define __visible
#define EXPORT_SYMBOL(name)
#define EXPORT_SYMBOL_GPL(name)
#define MODULE_AUTHOR(text)
#define MODULE_DESCRIPTION(text)
#define MODULE_LICENSE(text)
#define CONFIG_CRYPTO_LIB_POLY1305_RSIZE 1
#define NH_MESSAGE_UNIT		16
#define NH_NUM_PASSES		4
#define __le64			u64
#define cpu_to_le64(x)		(x)

struct crypto_tfm;
#define crypto_tfm_ctx(tfm)	((void *)(tfm))

/* These CPUs are little-endian and load unaligned words. */
struct unaligned32 { u32 x; } __attribute__((packed, may_alias));
struct unaligned64 { u64 x; } __attribute__((packed, may_alias));
#define get_unaligned_le32(p)		(((const struct unaligned32 *)(p))->x)
#define get_unaligned_le64(p)		(((const struct unaligned64 *)(p))->x)
#define put_unaligned_le32(value, p)	(((struct unaligned32 *)(p))->x = (value))
#define put_unaligned_le64(value, p)	(((struct unaligned64 *)(p))->x = (value))

#endif

#endif /* BENCH_SHIM_H */
