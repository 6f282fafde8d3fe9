// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SIMD regions in user space.
 *
 * The assembly is written for the kernel, where a region owns every vector
 * register.  A process on ARM must preserve d8-d15, so a region saves them.
 * That is sound because lib/ is compiled not to use them.
 */
#include "simd.h"

#if defined(__arm__)
/* A compiler for soft floats tells the assembler of no such registers. */
#define SAVE	".fpu vfp\n\tvstmia %0, {d8-d15}"
#define RESTORE	".fpu vfp\n\tvldmia %0, {d8-d15}"
#elif defined(__aarch64__)
#define SAVE	"st1 {v8.1d-v11.1d}, [%0], #32\n\tst1 {v12.1d-v15.1d}, [%0]"
#define RESTORE	"ld1 {v8.1d-v11.1d}, [%0], #32\n\tld1 {v12.1d-v15.1d}, [%0]"
#else
#define SAVE	""
#define RESTORE	""
#endif

bool simd_usable(void)
{
	return true;
}

void simd_begin(struct simd_region *region)
{
	asm volatile(SAVE : "+r"(region) : : "memory");
}

void simd_end(struct simd_region *region)
{
	asm volatile(RESTORE : "+r"(region) : : "memory");
}
