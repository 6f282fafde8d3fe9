// SPDX-License-Identifier: GPL-2.0-or-later
#include <openssl/evp.h>

#include "checksums.h"

int decrypt_checksummed(const struct checksums *checksums, u64 hotzone_start,
			const struct sector_format *old, const struct sector_format *new,
			u8 *data, size_t len, u64 position)
{
	size_t size = checksums->block_size;

	for (; len; data += size, position += size, len -= size) {
		size_t block = (position - hotzone_start) / size;
		u8 sum[EVP_MAX_MD_SIZE];
		unsigned int sum_size;
		bool is_new;

		if (!EVP_Digest(data, size, sum, &sum_size, checksums->hash, NULL)) {
			errno = EIO;
			return -1;
		}
		is_new = memcmp(sum, &checksums->list[block * sum_size], sum_size);
		if (decrypt_sectors(is_new ? new : old, data, size, position))
			return -1;
	}
	return 0;
}
