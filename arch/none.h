/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel for which we have no assembly. */
#ifndef ARCH_NONE_H
#define ARCH_NONE_H

static inline bool simd_available(void)
{
	return false;
}

static inline bool simd_usable(void)
{
	return false;
}

static inline void simd_begin(void)
{
}

static inline void simd_end(void)
{
}

#endif /* ARCH_NONE_H */
