/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where dm-integrity keeps a volume's sectors and their tags.  It writes a superblock,
 * a journal, and then areas that each have a run of tags and a run of sectors.
 * Nothing here does input or output, so that it can be fuzzed.
 */
#ifndef VOLUME_INTEGRITY_H
#define VOLUME_INTEGRITY_H

#include "device.h"

#define INTEGRITY_SUPERBLOCK_SIZE	4096
#define MAX_TAG_SIZE			128	/* HMAC-SHA512 and a random IV take 96 */
#define MAX_JOURNAL_SIZE		(1 << 30)	/* cryptsetup's has 64 MiB or less */

/* A section of the journal starts with so many units of entries, and then has their sectors. */
#define JOURNAL_ENTRY_UNITS	8
/* Each unit ends in a commit's number, so its entry keeps the sector's bytes that belong there. */
#define JOURNAL_STAMP_SIZE	8
#define JOURNAL_PAYLOAD		(UNIT - JOURNAL_STAMP_SIZE)

/* All in bytes, but for the counts.  Positions count from the superblock. */
struct integrity_layout {
	u64 data_size;
	unsigned int sector_size;
	unsigned int tag_size;		/* for each sector; 0 if the volume has no tags */
	unsigned int sections;		/* of the journal */
	unsigned int section_entries;
	size_t entry_size;
	size_t section_size;
	u64 first_area;
	u64 area_tags;
	u64 area_data;
};

/* Returns NULL, or what is wrong, as words to follow "the superblock". */
const char *parse_integrity_superblock(const u8 superblock[INTEGRITY_SUPERBLOCK_SIZE],
				       struct integrity_layout *layout);

/* Where the sector at @position of the volume is stored, and where its tag is */
u64 place_of_sector(const struct integrity_layout *layout, u64 position);
u64 place_of_tag(const struct integrity_layout *layout, u64 position);

/* How much of the volume lies in the first @stored bytes */
u64 data_within(const struct integrity_layout *layout, u64 stored);

#endif /* VOLUME_INTEGRITY_H */
