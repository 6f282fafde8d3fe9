/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the metadata of a LUKS2 volume in reencryption to the places of its data.  Nothing
 * here does input or output, so that it can be fuzzed.
 */
#ifndef VOLUME_REENCRYPTION_H
#define VOLUME_REENCRYPTION_H

#include "extent_map.h"
#include "luks2_json.h"

/* LUKS2's keyslots, and so a journal or a list of checksums, take no more. */
#define MAX_AREA_SIZE (128 << 20)

/* Its token is in the header from its first step until it has wiped what the last one left. */
#define CONVERTER_TOKEN "mystrium-convert"

/* A format as the header names it */
struct segment_format {
	const char *cipher;	/* NULL for plaintext */
	int digest;
	unsigned int sector_size;
	u64 iv_offset;
	bool is_used;		/* by any of the data */
};

/* Its strings belong to the metadata. */
struct reencryption {
	struct segment_format old, new;
	u64 offset;		/* of the data, once all is converted */
	u64 size;
	bool is_unprotected;	/* its resilience is "none": the header may lag behind the data */

	/* Only for a hotzone with a journal or checksums */
	struct extent *hotzone;	/* in the map */
	u64 in_place;		/* where its new content goes on the device */
	u64 area_offset, area_size;
	bool is_journal_flushed;
	const char *checksum_hash;
	unsigned int checksum_block_size;
};

bool map_reencryption(json_object *metadata, const struct device *device,
		      struct reencryption *state, struct extent_map *map, struct failure *failure);

/* If no other data is old, take the hotzone to be converted in place, and return true. */
bool assume_last_step_done(struct reencryption *state, const struct extent_map *map);

#endif /* VOLUME_REENCRYPTION_H */
