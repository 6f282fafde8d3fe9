/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Types, byte order and wiping: the kernel's helpers, or their stand-ins. */
#ifndef PORT_BASE_H
#define PORT_BASE_H

#ifdef __KERNEL__
#include "kernel/base.h"
#else
#include "user/base.h"
#endif

/* Elsewhere the compiler may load an unaligned word a byte at a time. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(__ARM_ARCH_7A__) || \
	defined(__ARM_ARCH_8A__)
#define UNALIGNED_WORDS_ARE_FAST 1
#else
#define UNALIGNED_WORDS_ARE_FAST 0
#endif

/*
 * Take a snapshot of bytes that may be changing.  The barrier keeps the compiler
 * from reading @src again in place of @dst.
 */
static __always_inline void snapshot(u8 *dst, const u8 *src, size_t len)
{
	if (dst != src)
		memcpy(dst, src, len);
	barrier();
}

/* The same for a word that has been loaded, and will be used more than once */
static __always_inline u32 snapshot_word(u32 word)
{
	OPTIMIZER_HIDE_VAR(word);
	return word;
}

#endif /* PORT_BASE_H */
