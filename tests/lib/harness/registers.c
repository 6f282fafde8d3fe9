// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks that callee-saved registers survive a call.  In this file they are
 * global register variables, which the compiler neither uses nor saves.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,TRAILING_SEMICOLON,VOLATILE
 * checkpatch-ignore: MULTISTATEMENT_MACRO_USE_DO_WHILE
 */
#if defined(__clang__)		/* which has no such variables */
#define INTEGERS(f)
#define VECTORS(f)
#elif defined(__arm__)
#pragma GCC target("arm")	/* Thumb has too few registers left, and GCC hangs. */
#define INTEGERS(f)	f(r4) f(r5) f(r6) f(r7) f(r8) f(r9) f(r10) f(r11)
#ifdef __SOFTFP__
#define VECTORS(f)
#else
#define VECTORS(f)	f(d8) f(d9) f(d10) f(d11) f(d12) f(d13) f(d14) f(d15)
#endif
#elif defined(__aarch64__)
#define INTEGERS(f)	f(x19) f(x20) f(x21) f(x22) f(x23) f(x24) f(x25) f(x26) f(x27) f(x28)
#define VECTORS(f)	f(d8) f(d9) f(d10) f(d11) f(d12) f(d13) f(d14) f(d15)
#elif defined(__x86_64__)
#define INTEGERS(f)	f(rbx) f(rbp) f(r12) f(r13) f(r14) f(r15)
#define VECTORS(f)
#else
#define INTEGERS(f)
#define VECTORS(f)
#endif

#define DECLARE_INTEGER(name)	register long name asm(#name);
#define DECLARE_VECTOR(name)	register double name asm(#name);

INTEGERS(DECLARE_INTEGER)
VECTORS(DECLARE_VECTOR)

#include "harness.h"

/* A value for each register, which takes no other register to make */
#define CANARY(name)	(0x50 + name##_number)
#define NUMBER(name)	name##_number,
#define FILL(name)	volatile typeof(name) old_##name = name; name = CANARY(name);
#define RESTORE(name)	kept = kept && name == CANARY(name); name = old_##name;

enum { INTEGERS(NUMBER) VECTORS(NUMBER) REGISTERS };

__attribute__((no_sanitize("address", "undefined")))
bool call_keeps_integers(loop_fn *loop, const long a[8])
{
	volatile bool kept = true;

	INTEGERS(FILL)
	loop(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
	INTEGERS(RESTORE)
	return kept;
}

bool call_keeps_vectors(void (*function)(void))
{
	volatile bool kept = true;

	VECTORS(FILL)
	function();
	VECTORS(RESTORE)
	return kept;
}
