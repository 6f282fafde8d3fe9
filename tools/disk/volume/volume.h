/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A volume: where its sectors are, and how to decrypt them (Documentation/format.md).
 * Nothing in this folder prints, exits or knows of a command line.
 */
#ifndef VOLUME_VOLUME_H
#define VOLUME_VOLUME_H

#include "checksums.h"
#include "extent_map.h"
#include "sector_format.h"
#include "tags.h"

#define MAX_CIPHER_NAME 128

struct volume {
	struct device device;
	u64 offset;		/* of the first sector, in bytes */
	u64 size;		/* in bytes, or 0 for all the rest of the device */
	struct sector_format format;
	char cipher_name[MAX_CIPHER_NAME];	/* its spec, as cryptsetup shows it */
	bool has_own_header;	/* beside the detached one that opened it */
	bool is_disputed;	/* by that header */
	bool is_reencrypting;	/* says either header, or a stamp */

	/* Only if it is half converted.  Then @format is the new one, and @size is set. */
	struct extent_map map;
	struct sector_format old_format;
	struct device header;	/* which holds a hotzone's journal or checksums */
	struct checksums checksums;

	/* Only with tags.  Then @offset is that of dm-integrity's superblock. */
	struct tags tags;
};

static inline bool has_tags(const struct volume *volume)
{
	return volume->tags.layout.tag_size;
}

static inline bool is_half_converted(const struct volume *volume)
{
	return volume->map.count;
}

void volume_wipe_key(struct volume *volume);

/* Up to where its device has the volume's bytes */
u64 volume_bytes_present(const struct volume *volume);

/*
 * Read any range of the plaintext, or return -1 with errno set: EBADMSG for a wrong tag.
 * Positions are in bytes from the volume's start.  Any number of threads may do this.
 */
int volume_read(const struct volume *volume, void *buffer, size_t len, u64 position);

static inline const char *explain_read_error(int error)
{
	if (error == ENODATA)
		return "it lies past the end of the device";
	return error == EBADMSG ? "it does not match its tag" : strerror(error);
}

/* Write any range, of a volume at rest without tags.  No other thread may use those sectors. */
int volume_write(const struct volume *volume, const void *buffer, size_t len, u64 position);

/* The same for whole sectors, in memory that suits direct access.  It is left encrypted. */
int volume_write_sectors(const struct volume *volume, u8 *sectors, size_t len, u64 position);

#endif /* VOLUME_VOLUME_H */
