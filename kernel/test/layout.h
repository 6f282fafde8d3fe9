/* SPDX-License-Identifier: GPL-2.0-only */
/* Scatterlists of random shapes, with guard bytes around each entry. */
#ifndef KERNEL_TEST_LAYOUT_H
#define KERNEL_TEST_LAYOUT_H

#include <linux/scatterlist.h>

#include "random.h"

#define MAX_LIST_SIZE	9216	/* so that a message can pass 4096 bytes twice */
#define MAX_ENTRIES	12
#define GUARD_BYTE	0xa5

/* Room for two lists.  Set @used to 0 to start again. */
struct arena {
	struct page *blocks[2];	/* the second is in highmem, if there is any */
	unsigned int used;	/* of both blocks */
};

enum shape {
	ONE_PAGE,	/* one entry, which is within a page if it fits into one */
	ONE_ENTRY,
	SCATTERED,
	SHAPES
};

struct layout {
	struct scatterlist sg[MAX_ENTRIES];
	unsigned int size;
};

int arena_alloc(struct arena *arena);
void arena_free(struct arena *arena);
bool arena_is_all_guard(const struct arena *arena);
void lay_out(struct layout *layout, struct arena *arena, struct rnd_state *rnd,
	     enum shape shape, bool may_be_longer);
void lay_out_sector(struct layout *layout, struct arena *arena, struct rnd_state *rnd,
		    unsigned int len);

#endif /* KERNEL_TEST_LAYOUT_H */
