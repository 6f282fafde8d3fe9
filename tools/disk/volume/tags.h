/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Volumes that have a tag for each sector. */
#ifndef VOLUME_TAGS_H
#define VOLUME_TAGS_H

#include "volume.h"

/*
 * Find the tags and the journal of a volume whose header asks for @kind, such as
 * "aead", with @tag_size bytes for each sector.
 */
bool open_tags(struct volume *volume, const char *kind, unsigned int tag_size,
	       void (*warn)(const char *format, ...), struct failure *failure);

/* As volume_read(), for whole sectors */
int read_tagged_sectors(const struct volume *volume, u8 *data, size_t len, u64 position);

#endif /* VOLUME_TAGS_H */
