/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sectors of a volume that has an integrity tag for each. */
#ifndef VOLUME_TAGS_H
#define VOLUME_TAGS_H

#include <openssl/types.h>

#include "journal.h"
#include "secret.h"
#include "sector_format.h"

/* The caller sets the first three, which must outlive it, and at last @hmac_key. */
struct tags {
	const struct device *device;
	const struct sector_format *format;
	u64 offset;		/* of dm-integrity's superblock, in bytes */
	struct integrity_layout layout;
	struct journal journal;
	const EVP_MD *hmac;	/* NULL unless the tags come from HMAC */
	struct secret hmac_key;
};

/*
 * Find the tags and the journal of a volume whose header asks for @kind, such as
 * "aead", with @tag_size bytes for each sector.
 */
bool open_tags(struct tags *tags, const char *kind, unsigned int tag_size,
	       void (*warn)(const char *format, ...), struct failure *failure);

/* Read and decrypt whole sectors, or return -1 with errno set: EBADMSG for a wrong tag. */
int read_tagged_sectors(const struct tags *tags, u8 *data, size_t len, u64 position);

#endif /* VOLUME_TAGS_H */
