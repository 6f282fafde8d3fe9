/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a volume's sectors are and how to decrypt them: Documentation/format.md */
#ifndef RESCUE_VOLUME_H
#define RESCUE_VOLUME_H

#include "cipher_spec.h"

/* Offsets and tweaks count in these, whatever a volume's own sector size is. */
#define UNIT		512
#define MAX_SECTOR_SIZE	4096

struct volume {
	u64 offset;		/* of the first sector, in bytes */
	u64 size;		/* in bytes, or 0 for all the rest of the device */
	u64 iv_offset;
	unsigned int sector_size;
	bool iv_large_sectors;
	bool has_own_header;	/* beside the detached one that opened it */
	struct cipher_spec cipher;
	struct mystrium_key *keys;	/* cipher.key_count of them; copies share these */
};

/* A passphrase or a key, in libcryptsetup's locked memory; crypt_safe_free() wipes it. */
struct secret {
	char *data;
	size_t len;
};

/* @len must pass key_size_fits().  False means that memory ran out. */
bool volume_set_key(struct volume *volume, const void *key, size_t len);
void volume_wipe_key(struct volume *volume);

/* @position is in bytes from the volume's start. */
void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position);

/* Read all of @len, or return -1 with errno set. */
int read_at(int fd, void *buffer, size_t len, u64 position);

#endif /* RESCUE_VOLUME_H */
