/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * SIMD sections.  The build sets HAVE_SIMD to 1 when it links assembly for the
 * target, whose header then provides:
 *
 *   SIMD_NAME          the suffix of driver names
 *   simd_available()   whether this CPU can run the assembly
 *   simd_usable()      whether the current context may
 *   simd_begin() and simd_end(), or else scoped_simd()
 */
#ifndef ARCH_SIMD_H
#define ARCH_SIMD_H

#include "../port/base.h"

/* A section may hold off preemption, so it covers at most this much data. */
#define SIMD_MAX_BYTES 4096

#ifndef __KERNEL__
#include "../port/user/simd.h"
#elif !HAVE_SIMD
#include "none.h"
#elif defined(CONFIG_ARM)
#include "arm/simd.h"
#elif defined(CONFIG_ARM64)
#include "arm64/simd.h"
#elif defined(CONFIG_X86)
#include "x86/simd.h"
#endif

#ifndef scoped_simd
#define scoped_simd() \
	for (bool once = (simd_begin(), true); once; simd_end(), once = false)
#endif

/*
 * Call fn(..., true) inside a section if @wanted and the context allows it, and
 * fn(..., false) otherwise.  A function whose last parameter is "bool simd"
 * relies on its caller for the section, and never opens one.
 */
#define simd_call(wanted, fn, ...)				\
do {								\
	if (HAVE_SIMD && (wanted) && simd_usable()) {		\
		scoped_simd()					\
			fn(__VA_ARGS__, true);			\
	} else {						\
		fn(__VA_ARGS__, false);				\
	}							\
} while (0)

/* Call name_simd() or name_generic(), which give the same result. */
#define simd_or_generic(simd, name, ...)			\
	(HAVE_SIMD && (simd) ? name##_simd(__VA_ARGS__) :	\
			       name##_generic(__VA_ARGS__))

#endif /* ARCH_SIMD_H */
