// SPDX-License-Identifier: GPL-2.0-only
/*
 * Buffers between guard pages, which catch what ASan cannot see in assembly.
 *
 * Page faults also show how much of a buffer a SIMD region covers, without
 * knowing the arguments of any loop.  4 KiB lie in at most two pages, while 64
 * bytes more, from the start of a buffer ASTRIDE_PAGES, reach a third.
 */
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define MARGIN			64
#define MAX_REGION_PAGES	2

/* Regions are reused, because mapping is slow under emulation. */
static struct region {
	struct region *next;
	u8 *start;
	size_t size;
	u8 *buffer;		/* NULL while the region is free */
	size_t len;
	bool watchable;
	unsigned int pages_used;
} *regions;

static size_t page_size;
static struct sigaction previous_fault_action;

#define for_each_region(r) for (struct region *r = regions; r; r = r->next)

static void protect(void *start, size_t size, int access)
{
	check(!mprotect(start, size, access));
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	(void)context;
	for_each_region(r) {
		size_t offset = (uintptr_t)info->si_addr - (uintptr_t)r->start;

		if (r->watchable && offset < r->size) {
			check(++r->pages_used <= MAX_REGION_PAGES);
			protect(r->start + offset - offset % page_size, page_size,
				PROT_READ | PROT_WRITE);
			return;
		}
	}
	/* A real fault: let it happen again, for ASan or the system to report. */
	sigaction(number, &previous_fault_action, NULL);
}

static void set_up(void)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	page_size = sysconf(_SC_PAGESIZE);
	check(!sigaction(SIGSEGV, &action, &previous_fault_action));
}

static struct region *free_region(size_t size)
{
	struct region *new;
	u8 *mapping;

	for_each_region(r) {
		if (!r->buffer && r->size == size)
			return r;
	}
	new = malloc(sizeof(*new));
	mapping = mmap(NULL, size + 2 * page_size, PROT_NONE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(new && mapping != MAP_FAILED);
	*new = (struct region){
		.next = regions,
		.start = mapping + page_size,
		.size = size,
	};
	protect(new->start, size, PROT_READ | PROT_WRITE);
	regions = new;
	return new;
}

static size_t margin_before(const struct region *r)
{
	return min_t(size_t, MARGIN, r->buffer - r->start);
}

static size_t margin_after(const struct region *r)
{
	return min_t(size_t, MARGIN, r->start + r->size - (r->buffer + r->len));
}

static struct region *allocate(size_t len, enum placement placement)
{
	struct region *r;
	size_t offset = 0;

	if (!page_size)
		set_up();
	if (placement == ASTRIDE_PAGES)
		offset = page_size - 1 - random_below(MARGIN - 1);
	r = free_region(round_up((offset + len) ?: 1, page_size));
	if (placement == BEFORE_GUARD)
		offset = r->size - len;

	r->buffer = r->start + offset;
	r->len = len;
	memset(r->buffer - margin_before(r), UNTOUCHED,
	       margin_before(r) + len + margin_after(r));
	ASAN_POISON_MEMORY_REGION(r->start, r->size);
	ASAN_UNPOISON_MEMORY_REGION(r->buffer, len);
	return r;
}

u8 *guarded_bytes(size_t len, enum placement placement)
{
	struct region *r = allocate(len, placement);

	r->watchable = r->size > MAX_REGION_PAGES * page_size;
	return r->buffer;
}

u8 *guarded_copy(struct bytes source, enum placement placement)
{
	return memcpy(guarded_bytes(source.len, placement), source.data, source.len);
}

void *guarded_object(size_t size)
{
	return allocate(size, random_below(2) ? AFTER_GUARD : BEFORE_GUARD)->buffer;
}

void guarded_free(void *buffer)
{
	struct region *r = regions;

	while (r->buffer != buffer)
		r = r->next;
	ASAN_UNPOISON_MEMORY_REGION(r->start, r->size);
	check(all_bytes_are(r->buffer - margin_before(r), margin_before(r), UNTOUCHED));
	check(all_bytes_are(r->buffer + r->len, margin_after(r), UNTOUCHED));
	r->buffer = NULL;
	r->watchable = false;
}

bool all_bytes_are(const void *data, size_t len, u8 value)
{
	const u8 *bytes = data;

	return !len || (bytes[0] == value && !memcmp(bytes, bytes + 1, len - 1));
}

static void protect_watchable(int access)
{
	for_each_region(r) {
		r->pages_used = 0;
		if (r->watchable)
			protect(r->start, r->size, access);
	}
}

void watch_buffers(void)
{
	protect_watchable(PROT_NONE);
}

void unwatch_buffers(void)
{
	protect_watchable(PROT_READ | PROT_WRITE);
}
