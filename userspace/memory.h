/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for keys, and the check of callers' buffers. */
#ifndef USERSPACE_MEMORY_H
#define USERSPACE_MEMORY_H

#include <sys/mman.h>

#include "../port/base.h"

/* Pages of its own, since locks on memory do not nest.  Returns NULL if there are none. */
static inline void *secret_alloc(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	/* Someone who needs their data back is not helped by a refusal. */
	mlock(pages, size);
	madvise(pages, size, MADV_DONTDUMP);
	return pages;
}

static inline void secret_free(void *pages, size_t size)
{
	if (!pages)
		return;
	memzero_explicit(pages, size);
	munmap(pages, size);
}

static inline bool overlap_in_part(const void *dst, const void *src, size_t len)
{
	uintptr_t distance = (uintptr_t)dst - (uintptr_t)src;

	return distance && (distance < len || -distance < len);
}

#endif /* USERSPACE_MEMORY_H */
