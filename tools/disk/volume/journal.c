// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The journal is a ring of sections.  Each lap around it stamps the units with the
 * next of four commit numbers, so a whole section is one whose stamps agree, and the
 * oldest follows the last one of the newest lap.  A replay goes on from there until
 * it meets a section that was cut short.
 */
#include <stdlib.h>

#include "journal.h"

#define LAPS	4
#define TORN	LAPS

struct journal_record {
	u64 position;
	u32 age;	/* the number of its entry in the order of the replay */
	u32 entry;	/* and in the ring */
};

struct scan {
	struct journal *journal;
	const struct integrity_layout *layout;
	u8 *lap;			/* of each section, or TORN */
	bool seen[LAPS];
	unsigned int last_section[LAPS];
	u8 *section;			/* the current one */
};

static u64 place_of_section(const struct journal *journal, const struct integrity_layout *layout,
			    unsigned int section)
{
	return journal->start + (u64)section * layout->section_size;
}

/* Within its section.  The entries take the units in turn. */
static size_t place_of_entry(const struct integrity_layout *layout, unsigned int entry)
{
	return entry % JOURNAL_ENTRY_UNITS * UNIT + entry / JOURNAL_ENTRY_UNITS * layout->entry_size;
}

static int note_stamps(struct scan *scan, unsigned int section)
{
	const u64 step = 0x1111111111111111;

	for (u64 unit = 0; unit < scan->layout->section_size / UNIT; unit++) {
		u64 stamp = get_unaligned_le64(&scan->section[unit * UNIT + JOURNAL_PAYLOAD]);
		u64 number = stamp ^ ((u64)section << 32 | unit), lap = number / step - 1;

		if (number % step || lap >= LAPS) {
			errno = EUCLEAN;
			return -1;
		}
		scan->seen[lap] = true;
		scan->last_section[lap] = section;
		scan->lap[section] = !unit || scan->lap[section] == lap ? lap : TORN;
	}
	return 0;
}

/* An entry that is not in use has a sector's number that no volume reaches. */
static void note_entries(struct scan *scan, unsigned int section)
{
	const struct integrity_layout *layout = scan->layout;

	for (unsigned int i = 0; i < layout->section_entries; i++) {
		u64 unit = get_unaligned_le64(&scan->section[place_of_entry(layout, i)]);

		if (unit < layout->data_size / UNIT)
			scan->journal->records[scan->journal->count++] = (struct journal_record){
				.position = unit * UNIT / layout->sector_size * layout->sector_size,
				.entry = section * layout->section_entries + i,
			};
	}
}

static unsigned int lap_before(unsigned int lap)
{
	return (lap + LAPS - 1) % LAPS;
}

/* Return how many sections are replayed, from the section @first on. */
static int find_replay(const struct scan *scan, unsigned int *first)
{
	unsigned int sections = scan->layout->sections, next = 0, newest, older, count;

	/* The next lap's number is the first free one after one that is in use. */
	while (next < LAPS && (scan->seen[next] || !scan->seen[lap_before(next)]))
		next++;
	if (next == LAPS) {
		errno = EUCLEAN;
		return -1;
	}
	newest = lap_before(next);
	older = lap_before(newest);
	*first = scan->last_section[newest] + 1;

	/* The kernel skips a number to erase the journal, and was doing so. */
	if (!scan->seen[older] && scan->seen[lap_before(older)])
		return 0;
	for (count = 0; count < sections; count++) {
		unsigned int section = *first + count;

		if (scan->lap[section % sections] != (section < sections ? older : newest))
			break;
	}
	return count;
}

static int by_position_and_age(const void *first, const void *second)
{
	const struct journal_record *a = first, *b = second;

	if (a->position != b->position)
		return a->position < b->position ? -1 : 1;
	return a->age < b->age ? -1 : a->age > b->age;
}

/* Keep the entries of these sections, and of those for one sector the last. */
static void keep_newest(struct journal *journal, const struct integrity_layout *layout,
			unsigned int first, unsigned int sections)
{
	u32 each = layout->section_entries, all = layout->sections * each;
	struct journal_record *records = journal->records;
	size_t replayed = 0;

	for (size_t i = 0; i < journal->count; i++) {
		records[i].age = (records[i].entry + all - first * each) % all;
		if (records[i].age < sections * each)
			records[replayed++] = records[i];
	}
	qsort(records, replayed, sizeof(*records), by_position_and_age);
	journal->count = 0;
	for (size_t i = 0; i < replayed; i++)
		if (i + 1 == replayed || records[i + 1].position != records[i].position)
			records[journal->count++] = records[i];
}

static int scan_sections(struct scan *scan)
{
	const struct integrity_layout *layout = scan->layout;
	unsigned int first;
	int count;

	for (unsigned int section = 0; section < layout->sections; section++) {
		if (read_at(scan->journal->fd, scan->section, layout->section_size,
			    place_of_section(scan->journal, layout, section)) ||
		    note_stamps(scan, section))
			return -1;
		note_entries(scan, section);
	}
	count = find_replay(scan, &first);
	if (count < 0)
		return -1;
	keep_newest(scan->journal, layout, first, count);
	return 0;
}

int journal_load(struct journal *journal, const struct integrity_layout *layout, int fd, u64 start)
{
	struct scan scan = {
		.journal = journal,
		.layout = layout,
		.lap = malloc(layout->sections),
		.section = aligned_alloc(MAX_SECTOR_SIZE, layout->section_size),
	};
	int result = -1;

	*journal = (struct journal){
		.fd = fd,
		.start = start + INTEGRITY_SUPERBLOCK_SIZE,
		.records = calloc(layout->sections * layout->section_entries,
				  sizeof(*journal->records)),
	};
	if (scan.lap && scan.section && journal->records)
		result = scan_sections(&scan);
	if (result)
		journal_free(journal);
	free(scan.section);
	free(scan.lap);
	return result;
}

void journal_free(struct journal *journal)
{
	free(journal->records);
	*journal = (struct journal){};
}

static size_t index_from(const struct journal *journal, u64 position)
{
	size_t low = 0, high = journal->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (journal->records[middle].position < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u64 journal_next(const struct journal *journal, u64 position)
{
	size_t index = index_from(journal, position);

	return index < journal->count ? journal->records[index].position : UINT64_MAX;
}

int journal_read(const struct journal *journal, const struct integrity_layout *layout,
		 u64 position, u8 *sector, u8 *tag)
{
	u32 number = journal->records[index_from(journal, position)].entry;
	u64 section = place_of_section(journal, layout, number / layout->section_entries);
	u8 entries[JOURNAL_ENTRY_UNITS * UNIT] __aligned(MAX_SECTOR_SIZE);
	const u8 *field;

	number %= layout->section_entries;
	if (read_at(journal->fd, entries, sizeof(entries), section) ||
	    read_at(journal->fd, sector, layout->sector_size,
		    section + sizeof(entries) + number * layout->sector_size))
		return -1;
	field = &entries[place_of_entry(layout, number) + sizeof(u64)];
	for (size_t at = 0; at < layout->sector_size; at += UNIT, field += JOURNAL_STAMP_SIZE)
		memcpy(&sector[at + JOURNAL_PAYLOAD], field, JOURNAL_STAMP_SIZE);
	memcpy(tag, field, layout->tag_size);
	return 0;
}
