/* SPDX-License-Identifier: GPL-2.0-only */
/* SIMD sections on AArch64. */
#ifndef ARCH_ARM64_SIMD_H
#define ARCH_ARM64_SIMD_H

#include <asm/cpufeature.h>
#include <asm/neon.h>
#include <asm/simd.h>
#include <crypto/internal/simd.h>

#define SIMD_NAME "neon"

static inline bool simd_available(void)
{
	return cpu_have_named_feature(ASIMD);
}

static inline bool simd_usable(void)
{
	return crypto_simd_usable();
}

#ifdef scoped_ksimd

/* Here a section needs 528 bytes of its caller's frame, for the registers. */
#define scoped_simd() scoped_ksimd()

#else

static inline void simd_begin(void)
{
	kernel_neon_begin();
}

static inline void simd_end(void)
{
	kernel_neon_end();
}

#endif

#endif /* ARCH_ARM64_SIMD_H */
