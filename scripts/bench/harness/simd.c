// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the place of port/user/simd.c, so that a SIMD section costs no subject
 * more than two calls.  The harness keeps nothing in vector registers.
 */
#include "harness.h"

bool simd_available(void)
{
#ifdef __arm__
	return true;
#else
	return __builtin_cpu_supports("avx2");
#endif
}

bool simd_usable(void)
{
	return true;
}

void simd_begin(struct simd_section *section)
{
	(void)section;
}

void simd_end(struct simd_section *section)
{
	(void)section;
#ifdef __x86_64__
	asm volatile("vzeroupper");
#endif
}
