// SPDX-License-Identifier: GPL-2.0-only
/* Scatterlists of random shapes, with guard bytes around each entry. */
#include <linux/highmem.h>

#include "../aead_sector.h"
#include "layout.h"

#define ARENA_ORDER	3
#define ARENA_PAGES	(1 << ARENA_ORDER)
#define MAX_GAP		64

/* What a list may spend on moving its entries to the edges of pages */
#define SPARE_SIZE (ARENA_PAGES * PAGE_SIZE / 2 - MAX_LIST_SIZE - (MAX_ENTRIES + 2) * MAX_GAP)
static_assert(SPARE_SIZE >= PAGE_SIZE);

int arena_alloc(struct arena *arena)
{
	for (int i = 0; i < ARRAY_SIZE(arena->blocks); i++) {
		arena->blocks[i] = alloc_pages(GFP_KERNEL | (i ? __GFP_HIGHMEM : 0), ARENA_ORDER);
		if (!arena->blocks[i])
			return -ENOMEM;
		for (int page = 0; page < ARENA_PAGES; page++)
			memset_page(arena->blocks[i] + page, 0, GUARD_BYTE, PAGE_SIZE);
	}
	return 0;
}

void arena_free(struct arena *arena)
{
	for (int i = 0; i < ARRAY_SIZE(arena->blocks); i++)
		if (arena->blocks[i])
			__free_pages(arena->blocks[i], ARENA_ORDER);
}

bool arena_is_all_guard(const struct arena *arena)
{
	bool intact = true;

	for (int i = 0; i < ARRAY_SIZE(arena->blocks); i++) {
		for (int page = 0; page < PFN_UP(arena->used + MAX_GAP); page++) {
			u8 *bytes = kmap_local_page(arena->blocks[i] + page);

			intact &= !memchr_inv(bytes, GUARD_BYTE, PAGE_SIZE);
			kunmap_local(bytes);
		}
	}
	return intact;
}

/* Return an offset from @start on, where @len bytes often touch or cross the edge of a page. */
static unsigned int near_an_edge(struct rnd_state *rnd, unsigned int start, unsigned int len)
{
	switch (below(rnd, 4)) {
	case 0:
		return PAGE_ALIGN(start);
	case 1:
		return PAGE_ALIGN(start + len) - len;
	case 2:
		return PAGE_ALIGN(start + len) - len + below(rnd, len);
	default:
		return start;
	}
}

static void place_entry(struct scatterlist *sg, struct arena *arena, struct rnd_state *rnd,
			unsigned int len, enum shape shape, unsigned int *spare)
{
	unsigned int start = arena->used + 1 + below(rnd, MAX_GAP);
	unsigned int moved = near_an_edge(rnd, start, len);
	unsigned int page;

	if (shape == ONE_PAGE && offset_in_page(moved) + len > PAGE_SIZE)
		moved = PAGE_ALIGN(start);
	if (moved - start <= *spare) {
		*spare -= moved - start;
		start = moved;
	}
	arena->used = start + len;

	/* An entry's offset may reach beyond its first page.  For empty ones, see walk_nents(). */
	page = shape != ONE_PAGE && len && one_in(rnd, 4) ? 0 : PFN_DOWN(start);
	sg_set_page(sg, arena->blocks[one_in(rnd, 2)] + page, len, start - page * PAGE_SIZE);
}

/* Make a list for @layout->size bytes.  If it is longer, the rest is guard bytes too. */
void lay_out(struct layout *layout, struct arena *arena, struct rnd_state *rnd,
	     enum shape shape, bool may_be_longer)
{
	unsigned int entries = shape == SCATTERED ? 2 + below(rnd, MAX_ENTRIES - 1) : 1;
	unsigned int left = layout->size, spare = SPARE_SIZE;

	sg_init_table(layout->sg, entries);
	for (unsigned int i = 0; i < entries - 1; i++) {
		/* Many are shorter than any block, and some are empty. */
		unsigned int len = below(rnd, one_in(rnd, 2) ? min(left, 12U) : left);

		place_entry(&layout->sg[i], arena, rnd, len, shape, &spare);
		left -= len;
	}
	if (may_be_longer && shape != ONE_PAGE && one_in(rnd, 2))
		left += below(rnd, MAX_GAP);
	place_entry(&layout->sg[entries - 1], arena, rnd, left, shape, &spare);
}

/* dm-crypt's list for an AEAD and a sector of @len bytes.  It always has room for a tag. */
void lay_out_sector(struct layout *layout, struct arena *arena, struct rnd_state *rnd,
		    unsigned int len)
{
	const unsigned int lengths[] = AEAD_SECTOR_LENGTHS(len);
	unsigned int spare = SPARE_SIZE;

	sg_init_table(layout->sg, ARRAY_SIZE(lengths));
	for (int i = 0; i < ARRAY_SIZE(lengths); i++)
		place_entry(&layout->sg[i], arena, rnd, lengths[i], ONE_PAGE, &spare);
}
