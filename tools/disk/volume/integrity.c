// SPDX-License-Identifier: GPL-2.0-or-later
/* The format is that of Linux's Documentation/admin-guide/device-mapper/dm-integrity.rst. */
#include "integrity.h"

#define FLAG_FIXED_PADDING	0x08
#define FLAG_FIXED_HMAC		0x10	/* which concerns only dm-integrity's own hash */
#define MAX_VERSION		7

/* With it no position overflows, even where the tags take 32 times the room of the data. */
#define MAX_DATA_UNITS		(1ULL << 45)

static void lay_out_journal(struct integrity_layout *layout)
{
	size_t units = layout->sector_size / UNIT;

	layout->entry_size = round_up(sizeof(u64) + units * JOURNAL_STAMP_SIZE + layout->tag_size, 8);
	layout->section_entries = JOURNAL_PAYLOAD / layout->entry_size * JOURNAL_ENTRY_UNITS;
	layout->section_size = (JOURNAL_ENTRY_UNITS + layout->section_entries * units) * UNIT;
}

const char *parse_integrity_superblock(const u8 superblock[INTEGRITY_SUPERBLOCK_SIZE],
				       struct integrity_layout *layout)
{
	unsigned int version = superblock[8], area_shift = superblock[9];
	unsigned int tag_size = superblock[10] | superblock[11] << 8, sector_shift = superblock[28];
	u64 units = get_unaligned_le64(&superblock[16]), journal_size, padding;
	u32 flags = get_unaligned_le32(&superblock[24]);

	if (memcmp(superblock, "integrt", 8))
		return "is missing";
	if (!version || version > MAX_VERSION || flags & ~(FLAG_FIXED_PADDING | FLAG_FIXED_HMAC))
		return "has a version or a feature that this tool lacks";
	if (sector_shift > 3 || area_shift < 3 || area_shift > 31 || !tag_size ||
	    tag_size > MAX_TAG_SIZE || !units || units > MAX_DATA_UNITS || units % (1 << sector_shift))
		return "is damaged";

	*layout = (struct integrity_layout){
		.data_size = units * UNIT,
		.sector_size = UNIT << sector_shift,
		.tag_size = tag_size,
		.sections = get_unaligned_le32(&superblock[12]),
		.area_data = (u64)UNIT << area_shift,
	};
	lay_out_journal(layout);
	journal_size = (u64)layout->sections * layout->section_size;
	if (!journal_size || journal_size > MAX_JOURNAL_SIZE)
		return "has no journal, or one of over 1 GiB";
	layout->first_area = INTEGRITY_SUPERBLOCK_SIZE + journal_size;
	padding = flags & FLAG_FIXED_PADDING ? 4096 : 131072;
	layout->area_tags = round_up(layout->area_data / layout->sector_size * tag_size, padding);
	return NULL;
}

static u64 place_of_area(const struct integrity_layout *layout, u64 position)
{
	return layout->first_area +
	       position / layout->area_data * (layout->area_tags + layout->area_data);
}

u64 place_of_sector(const struct integrity_layout *layout, u64 position)
{
	return place_of_area(layout, position) + layout->area_tags + position % layout->area_data;
}

u64 place_of_tag(const struct integrity_layout *layout, u64 position)
{
	return place_of_area(layout, position) +
	       position % layout->area_data / layout->sector_size * layout->tag_size;
}

u64 data_within(const struct integrity_layout *layout, u64 stored)
{
	u64 area_size = layout->area_tags + layout->area_data;
	u64 areas = stored - min_t(u64, stored, layout->first_area), last = areas % area_size;

	return areas / area_size * layout->area_data + last - min_t(u64, last, layout->area_tags);
}
