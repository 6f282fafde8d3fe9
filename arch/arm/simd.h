/* SPDX-License-Identifier: GPL-2.0-only */
/* SIMD sections on ARMv7, where NEON is optional. */
#ifndef ARCH_ARM_SIMD_H
#define ARCH_ARM_SIMD_H

#include <asm/hwcap.h>
#include <asm/neon.h>
#include <asm/simd.h>
#include <crypto/internal/simd.h>

#define SIMD_NAME "neon"

static inline bool simd_available(void)
{
	return elf_hwcap & HWCAP_NEON;
}

/*
 * Not in softirq on 6.1.  On 6.12 a section ends by enabling softirqs, which
 * needs interrupts on, but that kernel does not check.
 */
static inline bool simd_usable(void)
{
	return crypto_simd_usable() && !irqs_disabled();
}

static inline void simd_begin(void)
{
	kernel_neon_begin();
}

static inline void simd_end(void)
{
	kernel_neon_end();
}

#endif /* ARCH_ARM_SIMD_H */
