// SPDX-License-Identifier: GPL-2.0-only
/*
 * SIMD sections in user space.
 *
 * The assembly is written for the kernel, where a section owns every vector
 * register.  A process on ARM must preserve d8-d15, so a section saves them.
 * That is sound because lib/ is compiled not to use them.
 */
#include <sys/auxv.h>

#include "../arch/simd.h"

bool simd_usable(void)
{
	return true;
}

#if HAVE_SIMD && defined(__arm__)

static __thread u64 saved[8];

bool simd_available(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ARM_NEON;
}

void simd_begin(void)
{
	asm volatile("vstmia %0, {d8-d15}" : : "r"(saved) : "memory");
}

void simd_end(void)
{
	asm volatile("vldmia %0, {d8-d15}" : : "r"(saved) : "memory");
}

#elif HAVE_SIMD && defined(__aarch64__)

static __thread u64 saved[8];

bool simd_available(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ASIMD;
}

void simd_begin(void)
{
	asm volatile("st1 {v8.1d-v11.1d}, [%0]" : : "r"(&saved[0]) : "memory");
	asm volatile("st1 {v12.1d-v15.1d}, [%0]" : : "r"(&saved[4]) : "memory");
}

void simd_end(void)
{
	asm volatile("ld1 {v8.1d-v11.1d}, [%0]" : : "r"(&saved[0]) : "memory");
	asm volatile("ld1 {v12.1d-v15.1d}, [%0]" : : "r"(&saved[4]) : "memory");
}

#elif HAVE_SIMD && defined(__x86_64__)

bool simd_available(void)
{
	return __builtin_cpu_supports("avx2");
}

void simd_begin(void)
{
}

void simd_end(void)
{
	asm volatile("vzeroupper");
}

#else

bool simd_available(void)
{
	return false;
}

void simd_begin(void)
{
}

void simd_end(void)
{
}

#endif
