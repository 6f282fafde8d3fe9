/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hotzone whose blocks are old if they have their checksums, and otherwise new. */
#ifndef VOLUME_CHECKSUMS_H
#define VOLUME_CHECKSUMS_H

#include <openssl/types.h>

#include "sector_format.h"

/* Of the old content of a hotzone's blocks */
struct checksums {
	const EVP_MD *hash;
	unsigned int block_size;
	u8 *list;
};

/* As decrypt_sectors(), for whole blocks of the hotzone that starts at @hotzone_start */
int decrypt_checksummed(const struct checksums *checksums, u64 hotzone_start,
			const struct sector_format *old, const struct sector_format *new,
			u8 *data, size_t len, u64 position);

#endif /* VOLUME_CHECKSUMS_H */
