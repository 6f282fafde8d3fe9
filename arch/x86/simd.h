/* SPDX-License-Identifier: GPL-2.0-only */
/* SIMD sections on x86-64. */
#ifndef ARCH_X86_SIMD_H
#define ARCH_X86_SIMD_H

#include <asm/cpufeature.h>
#include <asm/fpu/api.h>
#include <asm/simd.h>
#include <crypto/internal/simd.h>

#define SIMD_NAME "avx2"

static inline bool simd_available(void)
{
	return boot_cpu_has(X86_FEATURE_AVX2) &&
	       cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL);
}

/* Not in a softirq that has interrupted another section. */
static inline bool simd_usable(void)
{
	return crypto_simd_usable();
}

static inline void simd_begin(void)
{
	kernel_fpu_begin();
}

static inline void simd_end(void)
{
	/* The loops leave this to us, so that a sector pays for it once. */
	asm volatile("vzeroupper");
	kernel_fpu_end();
}

#endif /* ARCH_X86_SIMD_H */
