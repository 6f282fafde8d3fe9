// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "extent_map.h"

bool map_add(struct extent_map *map, struct extent extent, struct failure *failure)
{
	if (map->count == map->room) {
		size_t room = 2 * map->room ?: 8;
		struct extent *extents = reallocarray(map->extents, room, sizeof(extent));

		if (!extents)
			return fail(failure, "out of memory");
		map->extents = extents;
		map->room = room;
	}
	map->extents[map->count++] = extent;
	return true;
}

static u64 end_of(const struct extent *extent)
{
	return extent->position + extent->size;
}

static int by_position(const void *first, const void *second)
{
	const struct extent *a = first, *b = second;

	return a->position < b->position ? -1 : a->position > b->position;
}

bool map_sort(struct extent_map *map)
{
	if (map->count)
		qsort(map->extents, map->count, sizeof(*map->extents), by_position);
	for (size_t i = 1; i < map->count; i++)
		if (end_of(&map->extents[i - 1]) > map->extents[i].position)
			return false;
	return true;
}

struct extent map_find(const struct extent_map *map, u64 position, u64 offset)
{
	size_t low = 0, high = map->count;
	u64 gap_start, gap_end;

	/* Find the first one that ends after @position. */
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (end_of(&map->extents[middle]) <= position)
			low = middle + 1;
		else
			high = middle;
	}
	gap_start = low ? end_of(&map->extents[low - 1]) : 0;
	gap_end = low < map->count ? map->extents[low].position : UINT64_MAX;
	if (position >= gap_end)
		return map->extents[low];
	return (struct extent){ gap_start, gap_end - gap_start, offset + gap_start, EXTENT_NEW };
}
