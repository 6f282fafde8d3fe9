/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What dm-crypt does to a sector, wherever that is stored. */
#ifndef VOLUME_SECTOR_FORMAT_H
#define VOLUME_SECTOR_FORMAT_H

#include "device.h"
#include "sector_key.h"

struct sector_format {
	bool is_plaintext;	/* as part of a half-converted volume can be */
	unsigned int sector_size;
	u64 iv_offset;
	bool iv_large_sectors;
	struct cipher_spec cipher;
	union sector_key keys[MAX_KEY_COUNT];	/* copies of the format share these */
};

#define PLAINTEXT_FORMAT ((struct sector_format){ .is_plaintext = true, .sector_size = UNIT })

/* Once for a format.  @len must pass key_size_fits(). */
bool format_set_key(struct sector_format *format, const void *key, size_t len,
		    struct failure *failure);
void format_wipe_key(struct sector_format *format);

/* Positions are in bytes from the volume's start.  Any number of threads may do these. */
union sector_key describe_sector(const struct sector_format *format, u64 position,
				 struct sector_header *header);

/* Whole sectors without tags, in place.  They return -1, with errno set, if OpenSSL fails. */
int encrypt_sectors(const struct sector_format *format, u8 *data, size_t len, u64 position);
int decrypt_sectors(const struct sector_format *format, u8 *data, size_t len, u64 position);

#endif /* VOLUME_SECTOR_FORMAT_H */
