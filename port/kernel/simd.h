/* SPDX-License-Identifier: GPL-2.0-or-later */
/* port/simd.h for the kernel.  checkpatch-ignore: MACRO_ARG_UNUSED */
#ifndef PORT_KERNEL_SIMD_H
#define PORT_KERNEL_SIMD_H

#include <asm/simd.h>
#include <crypto/internal/simd.h>

#define scoped_between(begin, end) for (bool once = (begin, true); once; end, once = false)

#if defined(CONFIG_ARM)

#include <asm/hwcap.h>
#include <asm/neon.h>

#define cpu_supports(name, FEATURE) (elf_hwcap & HWCAP_##FEATURE)

/*
 * Not in softirq on 6.1.  On 6.12 a region ends by enabling softirqs, which
 * needs interrupts on, but that kernel does not check.
 */
#define simd_usable() (crypto_simd_usable() && !irqs_disabled())
#define scoped_simd() scoped_between(kernel_neon_begin(), kernel_neon_end())

#elif defined(CONFIG_ARM64)

#include <asm/cpufeature.h>
#include <asm/neon.h>

#define cpu_supports(name, FEATURE) cpu_have_named_feature(FEATURE)
#define simd_usable() crypto_simd_usable()

#ifdef scoped_ksimd
/* Here a region needs 528 bytes of its caller's frame, for the registers. */
#define scoped_simd() scoped_ksimd()
#else
#define scoped_simd() scoped_between(kernel_neon_begin(), kernel_neon_end())
#endif

#elif defined(CONFIG_X86)

#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

/*
 * For AVX2, the kernel must also be saving the ymm registers.
 * checkpatch-ignore: CONSTANT_COMPARISON (both sides are)
 */
#define cpu_supports(name, FEATURE)			\
	(boot_cpu_has(X86_FEATURE_##FEATURE) &&		\
	 (X86_FEATURE_##FEATURE != X86_FEATURE_AVX2 ||	\
	  cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL)))

/* Not in a softirq that has interrupted another region. */
#define simd_usable() crypto_simd_usable()
#define scoped_simd() scoped_between(kernel_fpu_begin(), kernel_fpu_end())

#endif

#endif /* PORT_KERNEL_SIMD_H */
