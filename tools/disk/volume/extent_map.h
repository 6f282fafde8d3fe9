/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the parts of a half-converted volume are.  Nothing here does input or output, so
 * that it can be fuzzed.
 */
#ifndef VOLUME_EXTENT_MAP_H
#define VOLUME_EXTENT_MAP_H

#include "device.h"

/* With it no sum of two positions overflows. */
#define MAX_POSITION (1ULL << 62)

enum extent_kind {
	EXTENT_NEW,		/* in the volume's own format */
	EXTENT_OLD,		/* in the format that it is converted from */
	EXTENT_JOURNAL,		/* likewise, but in the header's file */
	EXTENT_CHECKSUMMED,	/* each block is old if it has its checksum, and otherwise new */
};

/* In bytes, and in whole sectors of its formats */
struct extent {
	u64 position, size;	/* in the volume */
	u64 source;		/* on the device */
	enum extent_kind kind;
};

/* That of a volume at rest is empty. */
struct extent_map {
	struct extent *extents;
	size_t count, room;
};

bool map_add(struct extent_map *map, struct extent extent, struct failure *failure);

/* After the last map_add().  Returns false if two extents overlap. */
bool map_sort(struct extent_map *map);

/* What the map leaves out is in the volume's own format, @offset bytes further on the device. */
struct extent map_find(const struct extent_map *map, u64 position, u64 offset);

#endif /* VOLUME_EXTENT_MAP_H */
