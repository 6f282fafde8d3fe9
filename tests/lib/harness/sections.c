// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holds lib/ to the kernel's rules for SIMD, by standing between it and both
 * port/user/simd.c and the inner loops (ld --wrap).
 */
#include <signal.h>

#include "harness.h"

static enum { NONE, GENERIC, SIMD, SIMD_AT_TIMES } implementation;

static bool permitted;
static bool in_section;
static bool interrupt;
static unsigned long sections, simd_calls, generic_calls;

const char *implementation_name(void)
{
	static const char * const names[] = {
		[NONE] = "the default code",
		[GENERIC] = "the C code",
		[SIMD] = "the assembly",
		[SIMD_AT_TIMES] = "the assembly, refused at random",
	};

	return names[implementation];
}

bool next_implementation(bool *simd)
{
	check(!in_section);
	if (implementation == GENERIC)
		check(!sections);
	if (implementation == SIMD)
		check(simd_calls && !generic_calls);
	sections = 0;
	simd_calls = 0;
	generic_calls = 0;

	if (implementation++ == (HAVE_SIMD ? SIMD_AT_TIMES : GENERIC))
		implementation = NONE;
	*simd = implementation != GENERIC;
	return implementation != NONE;
}

typeof(simd_usable) __wrap_simd_usable;
typeof(simd_begin) __wrap_simd_begin, __real_simd_begin;
typeof(simd_end) __wrap_simd_end, __real_simd_end;

bool __wrap_simd_usable(void)
{
	permitted = implementation != SIMD_AT_TIMES || random_below(2);
	return permitted;
}

void __wrap_simd_begin(struct simd_section *section)
{
	/* Each section has to ask again. */
	check(permitted && !in_section);
	permitted = false;
	in_section = true;
	sections++;
	watch_buffers();
	__real_simd_begin(section);
}

void interrupt_next_section(void (*handler)(int signal))
{
	check(signal(SIGUSR1, handler) != SIG_ERR);
	interrupt = true;
}

void __wrap_simd_end(struct simd_section *section)
{
	if (interrupt) {
		interrupt = false;
		in_section = false;
		check(!raise(SIGUSR1));
		in_section = true;
	}
	__real_simd_end(section);
	unwatch_buffers();
	check(in_section);
	in_section = false;
}

static inline void note_simd_call(void)
{
	check(in_section);
	simd_calls++;
}

static inline void note_generic_call(void)
{
	generic_calls++;
}

#define WRAP(name, kind)						\
loop_fn __wrap_##name##_##kind, __real_##name##_##kind;			\
void __wrap_##name##_##kind(long a, long b, long c, long d,		\
			    long e, long f, long g, long h)		\
{									\
	note_##kind##_call();						\
	check(call_keeps_integers(__real_##name##_##kind,		\
				  (long []){ a, b, c, d, e, f, g, h })); \
}

/* conftest.py lists each NAME_simd() of the library, and its NAME_generic(). */
#ifdef WRAPPED_LOOPS
WRAPPED_LOOPS
#endif
