/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way to a CPU's vector unit:
 *
 *   cpu_supports(name, FEATURE)  whether the CPU has a feature, which is given by
 *                                its back end's name and as the kernel spells it
 *   simd_usable()                whether the current context may open a SIMD region
 *   scoped_simd() statement      runs the statement in one; it must not jump out
 */
#ifndef PORT_SIMD_H
#define PORT_SIMD_H

#ifdef __KERNEL__
#include "kernel/simd.h"
#else
#include "user/simd.h"
#endif

#endif /* PORT_SIMD_H */
