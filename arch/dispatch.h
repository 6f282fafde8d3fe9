/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Choosing a back end, and giving it a SIMD region.  Not for a vector.c: code
 * that the compiler may vectorize cannot be trusted to open its own region.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,MULTISTATEMENT_MACRO_USE_DO_WHILE
 * checkpatch-ignore: BRACKET_SPACE,TRAILING_SEMICOLON
 */
#ifndef ARCH_DISPATCH_H
#define ARCH_DISPATCH_H

#include "backends.h"

#if ANY_BACKEND(ALL_BACKENDS) || !defined(__KERNEL__)
#include "../port/simd.h"
#endif

/* A region may hold off preemption, so it covers at most this much data. */
#define SIMD_MAX_BYTES 4096

#define SUPPORTED_IF(name, priority, feature, leave, backend) \
	(backend) == BACKEND_##name ? !!cpu_supports(name, feature) :

static inline bool backend_available(enum backend backend)
{
	return BACKENDS(SUPPORTED_IF, backend) backend == BACKEND_generic;
}

/* The fastest of @list that this CPU can run */
#define IF_AVAILABLE(name, ...) backend_available(BACKEND_##name) ? BACKEND_##name :
#define best_backend(list) (list(IF_AVAILABLE) BACKEND_generic)

#define STRING_OF(name, ...) [BACKEND_##name] = #name,

static inline const char *backend_name(enum backend backend)
{
	static const char * const names[] = { WITH_GENERIC(ALL_BACKENDS, STRING_OF) };

	return names[backend];
}

#define LEAVE_IF(name, priority, feature, leave, backend)	\
	if ((backend) == BACKEND_##name)			\
		asm volatile(leave);

/* The loops leave this to the end of the region, so that a sector pays for it once. */
static __always_inline void backend_leave(enum backend backend)
{
	(void)backend;
	BACKENDS(LEAVE_IF, backend)
}

#define IN_REGION_IF(name, wanted, fn, ...)				\
	if (backend_is_scalar(BACKEND_##name)) {			\
		if ((wanted) != BACKEND_generic) {			\
			fn(__VA_ARGS__, BACKEND_##name);		\
			break;						\
		}							\
	} else if ((wanted) == BACKEND_##name && simd_usable()) {	\
		scoped_simd() {						\
			fn(__VA_ARGS__, BACKEND_##name);		\
			backend_leave(BACKEND_##name);			\
		}							\
		break;							\
	}

/*
 * Call fn(..., @wanted) inside a region if @wanted is in @list and the context
 * allows it, and otherwise with what that falls back to.  A function whose last
 * parameter is named "backend" relies on its caller for the region.
 */
#define call_in_region(list, wanted, fn, ...)			\
do {								\
	(void)(wanted);						\
	list(IN_REGION_IF, wanted, fn, __VA_ARGS__)		\
	fn(__VA_ARGS__, BACKEND_generic);			\
} while (0)

#endif /* ARCH_DISPATCH_H */
