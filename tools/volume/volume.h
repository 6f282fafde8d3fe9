/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A volume: where its sectors are, and how to decrypt them (Documentation/format.md).
 * Nothing in this folder prints, exits or knows of a command line.
 */
#ifndef VOLUME_VOLUME_H
#define VOLUME_VOLUME_H

#include "cipher_spec.h"
#include "device.h"

struct volume {
	struct device device;
	u64 offset;		/* of the first sector, in bytes */
	u64 size;		/* in bytes, or 0 for all the rest of the device */
	u64 iv_offset;
	unsigned int sector_size;
	bool iv_large_sectors;
	bool has_own_header;	/* beside the detached one that opened it */
	struct cipher_spec cipher;
	struct mystrium_key *keys[MAX_KEY_COUNT];	/* copies of the volume share these */
};

/* @len must pass key_size_fits(). */
bool volume_set_key(struct volume *volume, const void *key, size_t len, struct failure *failure);
void volume_wipe_key(struct volume *volume);

/* How many of the volume's bytes its device has */
u64 volume_bytes_present(const struct volume *volume);

/* Positions are in bytes from the volume's start.  Any number of threads may do these. */
void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position);

/* Read any range of the plaintext, or return -1 with errno set. */
int volume_read(const struct volume *volume, void *buffer, size_t len, u64 position);

#endif /* VOLUME_VOLUME_H */
