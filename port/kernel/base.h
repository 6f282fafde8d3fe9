/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's helpers that lib/ is written against. */
#ifndef PORT_KERNEL_BASE_H
#define PORT_KERNEL_BASE_H

#include <asm/barrier.h>
#include <crypto/algapi.h>
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/linkage.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include <linux/swab.h>
#include <linux/types.h>

/* Kbuild looks for the header, since sparse lacks __has_include(). */
#ifndef HAVE_ASM_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* sparse lacks this too. */
#ifdef __CHECKER__
#define __builtin_assume_aligned(p, alignment) ((void *)(p) + 0 * (alignment))
#endif

#ifndef __uninitialized
#if __has_attribute(uninitialized)
#define __uninitialized __attribute__((uninitialized))
#else
#define __uninitialized
#endif
#endif

#endif /* PORT_KERNEL_BASE_H */
