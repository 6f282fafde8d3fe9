/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An array of drivers has the SIMD ones first, if there are any, and then as
 * many generic ones.  In the other order, a volume that is opened while the
 * module loads could bind to the slow driver and keep it.
 */
#ifndef KERNEL_DRIVERS_H
#define KERNEL_DRIVERS_H

#include "../arch/simd.h"

#define GENERIC_PRIORITY	100
#define SIMD_PRIORITY		300

/* So that the drivers of an algorithm can share all their functions */
static inline bool is_simd_driver(struct crypto_tfm *tfm)
{
	return HAVE_SIMD && !strstr(crypto_tfm_alg_driver_name(tfm), "generic");
}

/* The part of such an array that this CPU can run */
#define unusable_count(algs) (HAVE_SIMD && !simd_available() ? ARRAY_SIZE(algs) / 2 : 0)
#define usable_count(algs) (ARRAY_SIZE(algs) - unusable_count(algs))
#define first_usable(algs) (&(algs)[unusable_count(algs)])

#endif /* KERNEL_DRIVERS_H */
