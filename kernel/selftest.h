/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KERNEL_SELFTEST_H
#define KERNEL_SELFTEST_H

#include <linux/types.h>

/*
 * Run entry @index of @vectors, an array of testvec.h's struct for @type, on the
 * internal driver @name.  A wrong answer gives -ELIBBAD.
 */
int mystrium_selftest(const char *name, u32 type, const void *vectors, unsigned int index);

#endif /* KERNEL_SELFTEST_H */
