/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * dm-integrity's journal, which after a crash has sectors that are newer than their
 * places.  The kernel would copy them there.  We only read, so we look them up.
 */
#ifndef VOLUME_JOURNAL_H
#define VOLUME_JOURNAL_H

#include "integrity.h"

struct journal {
	int fd;
	u64 start;			/* on the device */
	struct journal_record *records;	/* by position */
	size_t count;
};

/*
 * List what the kernel would replay.  @start is where the superblock is.  Returns -1
 * with errno set, and an empty journal; EUCLEAN if the kernel would discard it.
 */
int journal_load(struct journal *journal, const struct integrity_layout *layout, int fd, u64 start);
void journal_free(struct journal *journal);

/* The position of its first sector from @position on, or UINT64_MAX */
u64 journal_next(const struct journal *journal, u64 position);

/* Read the sector that it has for @position, or return -1 with errno set. */
int journal_read(const struct journal *journal, const struct integrity_layout *layout,
		 u64 position, u8 *sector, u8 *tag);

#endif /* VOLUME_JOURNAL_H */
