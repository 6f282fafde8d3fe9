// SPDX-License-Identifier: GPL-2.0-or-later
#include "sector_format.h"

bool format_set_key(struct sector_format *format, const void *key, size_t len,
		    struct failure *failure)
{
	size_t count = format->cipher.key_count, each = len / count;

	for (size_t i = 0; i < count; i++) {
		int error = sector_key_new(format->cipher.cipher, &format->keys[i],
					   (const u8 *)key + i * each, each);

		if (error)
			return fail(failure, "cannot set the key: %s", strerror(-error));
	}
	return true;
}

void format_wipe_key(struct sector_format *format)
{
	for (size_t i = 0; i < ARRAY_SIZE(format->keys); i++)
		sector_key_free(format->cipher.cipher, &format->keys[i]);
}

union sector_key describe_sector(const struct sector_format *format, u64 position,
				 struct sector_header *header)
{
	const struct cipher_traits *traits = traits_of(format->cipher.cipher);
	u64 number = position / UNIT + format->iv_offset;

	put_unaligned_le64(position / UNIT, header->position);
	make_iv(format->cipher.iv_mode,
		format->iv_large_sectors ? number / (format->sector_size / UNIT) : number,
		traits->block_size, header->iv, traits->iv_size);
	/* The choice of key knows nothing of large sectors. */
	return format->keys[number % format->cipher.key_count];
}

static int crypt_sectors(const struct sector_format *format, u8 *data, size_t len, u64 position,
			 bool enc)
{
	enum cipher cipher = format->cipher.cipher;
	size_t size = format->sector_size;

	for (size_t done = 0; done < len && !format->is_plaintext; done += size) {
		struct sector_header header;
		union sector_key key = describe_sector(format, position + done, &header);

		if (enc ? !encrypt_sector(cipher, key, data + done, size, header.iv) :
			  !decrypt_sector(cipher, key, data + done, size, &header, NULL)) {
			errno = EIO;
			return -1;
		}
	}
	return 0;
}

int encrypt_sectors(const struct sector_format *format, u8 *data, size_t len, u64 position)
{
	return crypt_sectors(format, data, len, position, true);
}

int decrypt_sectors(const struct sector_format *format, u8 *data, size_t len, u64 position)
{
	return crypt_sectors(format, data, len, position, false);
}
