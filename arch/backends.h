/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A back end is a set of inner loops for one instruction set.  The build names a
 * folder here as MYSTRIUM_CPU, and its backends.h has the one list of them:
 *
 *   BACKENDS         a row for each, the fastest first: its name, the priority of
 *                    its drivers, the CPU feature that it needs (see port/simd.h),
 *                    and any instruction that must follow its loops
 *   NAME_BACKENDS    those that an algorithm has, if any.  Xymmer, and so
 *                    Mystrium, has all.
 *   SECTOR_BACKENDS  those that do all of Mystrium on a sector in one call
 *   SCALAR_BACKENDS  the one, if any, that uses no vector register
 *   FUSED_BACKENDS   those that hash beside making keystream
 *   MASK_SLOT        the order in which the assembly loads Multimix's masks, if it
 *                    is not that of the words.  The C reads the same table.
 *
 * Any other back end runs in a SIMD region.  Where the context allows none it falls
 * back to the scalar one, or else to "generic", the portable C.  A loop is
 * LOOP_BACKEND(), and is called directly, so it needs no retpoline and no CFI type.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,TRAILING_SEMICOLON
 */
#ifndef ARCH_BACKENDS_H
#define ARCH_BACKENDS_H

#include "../port/base.h"

#include __stringify(MYSTRIUM_CPU/backends.h)

/* A list calls each(name, ...) for its back ends. */
#define NAME_OF_ROW(name, priority, feature, leave, each, ...) each(name, __VA_ARGS__)
#define ALL_BACKENDS(each, ...) BACKENDS(NAME_OF_ROW, each, __VA_ARGS__)
#define NO_BACKENDS(...)

#define XYMMER_BACKENDS ALL_BACKENDS
#ifndef SECTOR_BACKENDS
#define SECTOR_BACKENDS NO_BACKENDS
#endif
#ifndef SCALAR_BACKENDS
#define SCALAR_BACKENDS NO_BACKENDS
#endif
#ifndef FUSED_BACKENDS
#define FUSED_BACKENDS NO_BACKENDS
#endif
#ifndef GIMLI_BACKENDS
#define GIMLI_BACKENDS NO_BACKENDS
#endif
#ifndef CRYPTMT3_BACKENDS
#define CRYPTMT3_BACKENDS NO_BACKENDS
#endif
#ifndef MYSTERION_BACKENDS
#define MYSTERION_BACKENDS NO_BACKENDS
#endif
#ifndef MASK_SLOT
#define MASK_SLOT(block, word) (8 * (block) + (word))
#endif

/* The same for the back ends of @list and then for the portable C */
#define WITH_GENERIC(list, each, ...) list(each, __VA_ARGS__) each(generic, __VA_ARGS__)

/* Whether a list has any.  It also works in #if. */
#define ONE_OR(...) 1 ||
#define ANY_BACKEND(list) (list(ONE_OR) 0)

#define ENUMERATE(name, ...) BACKEND_##name,
enum backend { BACKEND_generic, ALL_BACKENDS(ENUMERATE) BACKEND_COUNT };

#define ENUMERATE_PRIORITY(name, priority, ...) PRIORITY_##name = priority,
enum { PRIORITY_generic = 100, BACKENDS(ENUMERATE_PRIORITY) };

#define IS_OR(name, backend) (backend) == BACKEND_##name ||
#define backend_is_in(list, backend) (list(IS_OR, backend) false)

/* For use while a list is being expanded, when the preprocessor would not expand another */
#define BIT_OR(name, ...) 1U << BACKEND_##name |
enum { SCALAR_BITS = SCALAR_BACKENDS(BIT_OR) 0 };
#define backend_is_scalar(backend) (SCALAR_BITS >> (backend) & 1)

#define DECLARE_ONE_LOOP(name, loop, ...) asmlinkage void loop##_##name(__VA_ARGS__);
#define DECLARE_LOOP(list, loop, ...) \
	list(DECLARE_ONE_LOOP, loop, __VA_ARGS__) void loop##_generic(__VA_ARGS__)

/* Call the @loop of @backend, or the generic one if that is not in @list. */
#define CALL_IF(name, backend, loop, ...) \
	(backend) == BACKEND_##name ? loop##_##name(__VA_ARGS__) :
#define call_loop(list, backend, loop, ...) \
	((void)(backend), list(CALL_IF, backend, loop, __VA_ARGS__) loop##_generic(__VA_ARGS__))

#endif /* ARCH_BACKENDS_H */
