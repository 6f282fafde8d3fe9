// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holds lib/ to the kernel's rules for SIMD, by standing between it and both
 * port/user/simd.c and the inner loops (ld --wrap).
 */
#include <signal.h>
#include <stdio.h>

#include "harness.h"

static bool started;
static enum backend current;
static bool refusing;		/* at random */

static bool has_scalar;		/* the algorithm under test */
static bool in_region;
static bool interrupt;
static unsigned long regions, calls[BACKEND_COUNT];

const char *implementation_name(void)
{
	static char name[64];

	snprintf(name, sizeof(name), "%s%s", started ? backend_name(current) : "the default code",
		 refusing ? ", refused at random" : "");
	return name;
}

bool needs_region(enum backend backend)
{
	return backend != BACKEND_generic && !backend_is_scalar(backend);
}

static void check_calls(void)
{
	check(!regions || needs_region(current));
	if (current == BACKEND_generic || refusing)
		return;
	for (enum backend b = 0; b < BACKEND_COUNT; b++)
		check(!calls[b] == (b != current));
}

bool next_of(unsigned int backends, enum backend *backend)
{
	check(!in_region);
	if (started)
		check_calls();
	has_scalar = backends & SCALAR_BITS;
	regions = 0;
	memset(calls, 0, sizeof(calls));

	if (!started) {
		started = true;
	} else if (needs_region(current) && !refusing) {
		refusing = true;
	} else {
		refusing = false;
		do
			current = (current + 1) % BACKEND_COUNT;
		while (current != BACKEND_generic && !(backends >> current & 1));
		started = current != BACKEND_generic;
	}
	*backend = current;
	return started;
}

void interrupt_next_region(void (*handler)(int signal))
{
	check(signal(SIGUSR1, handler) != SIG_ERR);
	interrupt = true;
}

#if ANY_BACKEND(ALL_BACKENDS)

static bool permitted;

typeof(simd_usable) __wrap_simd_usable;
typeof(simd_begin) __wrap_simd_begin, __real_simd_begin;
typeof(simd_end) __wrap_simd_end, __real_simd_end;

bool __wrap_simd_usable(void)
{
	permitted = !refusing || random_below(2);
	return permitted;
}

void __wrap_simd_begin(struct simd_region *region)
{
	/* Each region has to ask again. */
	check(permitted && !in_region);
	permitted = false;
	in_region = true;
	regions++;
	watch_buffers();
	__real_simd_begin(region);
}

void __wrap_simd_end(struct simd_region *region)
{
	if (interrupt) {
		interrupt = false;
		in_region = false;
		check(!raise(SIGUSR1));
		in_region = true;
	}
	__real_simd_end(region);
	unwatch_buffers();
	check(in_region);
	in_region = false;
}

static void call_wrapped(loop_fn *loop, enum backend backend, long *arguments)
{
	static bool in_scalar_loop;
	bool nested = in_scalar_loop;

	check(in_region || !needs_region(backend));
	/* Where there is a scalar back end, only that one leaves work to the portable C. */
	if (!nested) {
		check(backend != BACKEND_generic || current == BACKEND_generic || !has_scalar);
		calls[backend]++;
	}
	in_scalar_loop |= backend_is_scalar(backend);
	check(call_keeps_integers(loop, arguments));
	in_scalar_loop = nested;
}

#define WRAP(name, kind)						\
loop_fn __wrap_##name##_##kind, __real_##name##_##kind;			\
void __wrap_##name##_##kind(long a, long b, long c, long d,		\
			    long e, long f, long g, long h)		\
{									\
	call_wrapped(__real_##name##_##kind, BACKEND_##kind,		\
		     (long []){ a, b, c, d, e, f, g, h });		\
}

/* conftest.py lists each loop of the library, for each of its back ends. */
WRAPPED_LOOPS

#endif
