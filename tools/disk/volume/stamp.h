/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What mystrium-convert leaves on a device that has no LUKS2 header yet: a stamp in the place
 * of its signature, and perhaps a redo log (Documentation/conversion.md).  Nothing here does
 * input or output, so that it can be fuzzed.
 */
#ifndef VOLUME_STAMP_H
#define VOLUME_STAMP_H

#include "extent_map.h"

#define LUKS1_STAMP_OFFSET	0
#define EXT4_STAMP_OFFSET	1024
#define STAMP_DIGEST_SIZE	32	/* SHA-256 */

enum stamp_kind {
	STAMP_NONE,
	STAMP_LOG,		/* the volume is the unencrypted device, under a redo log */
	STAMP_VOLUME_LOG,	/* the device, under a redo log, is a LUKS2 volume */
	STAMP_HEADER,		/* no data has moved, and a header backup reads it */
	STAMP_REDO_FILE,	/* of version 1: only a file off the device has the changes */
	STAMP_OTHER_VERSION,
	STAMP_DAMAGED,
};

struct stamp {
	enum stamp_kind kind;
	u64 log_offset;
	u8 digest[STAMP_DIGEST_SIZE];
	char file[NAME_MAX + 1];	/* in the backup folder; has no character to quote */
};

/* @sector is the one at @offset of the device. */
struct stamp parse_stamp(const u8 sector[UNIT], u64 offset);

#define INDEX_BLOCK_SIZE	1024
#define INDEX_ENTRIES		42
#define MAX_INDEX_BLOCKS	65536

struct index_block {
	u64 next;	/* its offset, or 0 */
	size_t count;
	struct extent extents[INDEX_ENTRIES];
};

/* Whether all that it lists is whole units of the device */
bool parse_index_block(const u8 bytes[INDEX_BLOCK_SIZE], u64 device_size,
		       struct index_block *block);

#endif /* VOLUME_STAMP_H */
