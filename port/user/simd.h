/* SPDX-License-Identifier: GPL-2.0-or-later */
/* port/simd.h for a process.  checkpatch-ignore: MACRO_ARG_UNUSED */
#ifndef PORT_USER_SIMD_H
#define PORT_USER_SIMD_H

#include <sys/auxv.h>

#include "base.h"

#if defined(__arm__)
#define cpu_supports(name, FEATURE) (getauxval(AT_HWCAP) & HWCAP_ARM_##FEATURE)
#elif defined(__aarch64__)
#define cpu_supports(name, FEATURE) (getauxval(AT_HWCAP) & HWCAP_##FEATURE)
#elif defined(__x86_64__)
/* A caller's constructor may run before the one that reads the CPU's features. */
#define cpu_supports(name, FEATURE) (__builtin_cpu_init(), __builtin_cpu_supports(#name))
#endif

/* On the caller's stack, since a signal handler may open a region inside another. */
struct simd_region {
	u64 saved[8];
};

bool simd_usable(void);
void simd_begin(struct simd_region *region);
void simd_end(struct simd_region *region);

#define scoped_simd()						\
	for (struct simd_region region_ __uninitialized,	\
	     *once = (simd_begin(&region_), &region_);		\
	     once; simd_end(&region_), once = NULL)

#endif /* PORT_USER_SIMD_H */
