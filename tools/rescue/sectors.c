// SPDX-License-Identifier: GPL-2.0-only
/* What dm-crypt does to a sector. */
#include "rescue.h"

void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position)
{
	for (size_t done = 0; done < len; done += volume->sector_size) {
		u64 number = (position + done) / UNIT + volume->iv_offset;
		u8 tweak[MYSTRIUM_IV_SIZE] = {};

		if (volume->iv_large_sectors)
			number /= volume->sector_size / UNIT;
		put_unaligned_le64(volume->iv_64_bits ? number : (u32)number, tweak);
		mystrium_decrypt(&volume->key, data + done, data + done,
				 volume->sector_size, tweak, sizeof(tweak));
	}
}
