/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A volume: where its sectors are, and how to decrypt them (Documentation/format.md).
 * Nothing in this folder prints, exits or knows of a command line.
 */
#ifndef VOLUME_VOLUME_H
#define VOLUME_VOLUME_H

#include <openssl/types.h>

#include "journal.h"
#include "secret.h"
#include "sector_key.h"

struct volume {
	struct device device;
	u64 offset;		/* of the first sector, in bytes */
	u64 size;		/* in bytes, or 0 for all the rest of the device */
	u64 iv_offset;
	unsigned int sector_size;
	bool iv_large_sectors;
	bool has_own_header;	/* beside the detached one that opened it */
	bool is_disputed;	/* by that header */
	bool is_reencrypting;	/* says that header */
	struct cipher_spec cipher;
	union sector_key keys[MAX_KEY_COUNT];	/* copies of the volume share these */

	/* Only with tags.  Then @offset is that of dm-integrity's superblock. */
	struct integrity_layout integrity;
	struct journal journal;
	const EVP_MD *hmac;
	struct secret hmac_key;
};

static inline bool has_tags(const struct volume *volume)
{
	return volume->integrity.tag_size;
}

/* Once for a volume.  @len must pass key_size_fits(). */
bool volume_set_key(struct volume *volume, const void *key, size_t len, struct failure *failure);
void volume_wipe_key(struct volume *volume);

/* How many of the volume's bytes its device has */
u64 volume_bytes_present(const struct volume *volume);

/* Positions are in bytes from the volume's start.  Any number of threads may do these. */
union sector_key describe_sector(const struct volume *volume, u64 position,
				 struct sector_header *header);

/* For a volume without tags */
void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position);

/* Read any range of the plaintext, or return -1 with errno set: EBADMSG for a wrong tag. */
int volume_read(const struct volume *volume, void *buffer, size_t len, u64 position);

static inline const char *explain_read_error(int error)
{
	return error == EBADMSG ? "it does not match its tag" : strerror(error);
}

/* Write any range, of a volume without tags.  No other thread may use its sectors meanwhile. */
int volume_write(const struct volume *volume, const void *buffer, size_t len, u64 position);

#endif /* VOLUME_VOLUME_H */
