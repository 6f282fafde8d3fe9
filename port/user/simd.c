// SPDX-License-Identifier: GPL-2.0-only
/*
 * SIMD sections in user space.
 *
 * The assembly is written for the kernel, where a section owns every vector
 * register.  A process on ARM must preserve d8-d15, so a section saves them.
 * That is sound because lib/ is compiled not to use them.
 */
#include <sys/auxv.h>

#include "../../arch/simd.h"

bool simd_usable(void)
{
	return true;
}

#if HAVE_SIMD && defined(__arm__)

bool simd_available(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ARM_NEON;
}

void simd_begin(struct simd_section *section)
{
	asm volatile("vstmia %0, {d8-d15}" : : "r"(section->saved) : "memory");
}

void simd_end(struct simd_section *section)
{
	asm volatile("vldmia %0, {d8-d15}" : : "r"(section->saved) : "memory");
}

#elif HAVE_SIMD && defined(__aarch64__)

bool simd_available(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ASIMD;
}

void simd_begin(struct simd_section *section)
{
	asm volatile("st1 {v8.1d-v11.1d}, [%0]" : : "r"(&section->saved[0]) : "memory");
	asm volatile("st1 {v12.1d-v15.1d}, [%0]" : : "r"(&section->saved[4]) : "memory");
}

void simd_end(struct simd_section *section)
{
	asm volatile("ld1 {v8.1d-v11.1d}, [%0]" : : "r"(&section->saved[0]) : "memory");
	asm volatile("ld1 {v12.1d-v15.1d}, [%0]" : : "r"(&section->saved[4]) : "memory");
}

#elif HAVE_SIMD && defined(__x86_64__)

bool simd_available(void)
{
	return __builtin_cpu_supports("avx2");
}

void simd_begin(struct simd_section *section)
{
	(void)section;
}

void simd_end(struct simd_section *section)
{
	(void)section;
	asm volatile("vzeroupper");
}

#else

bool simd_available(void)
{
	return false;
}

void simd_begin(struct simd_section *section)
{
	(void)section;
}

void simd_end(struct simd_section *section)
{
	(void)section;
}

#endif
