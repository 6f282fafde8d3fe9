// SPDX-License-Identifier: GPL-2.0-only
/* Reading and writing sectors, and what dm-crypt does to them. */
#include "tags.h"

bool volume_set_key(struct volume *volume, const void *key, size_t len, struct failure *failure)
{
	size_t count = volume->cipher.key_count, each = len / count;

	for (size_t i = 0; i < count; i++) {
		int error = sector_key_new(volume->cipher.cipher, &volume->keys[i],
					   (const u8 *)key + i * each, each);

		if (error)
			return fail(failure, "cannot set the key: %s", strerror(-error));
	}
	return true;
}

void volume_wipe_key(struct volume *volume)
{
	for (size_t i = 0; i < ARRAY_SIZE(volume->keys); i++)
		sector_key_free(volume->cipher.cipher, &volume->keys[i]);
	secret_free(&volume->hmac_key);
}

u64 volume_bytes_present(const struct volume *volume)
{
	u64 present = volume->device.size - min_t(u64, volume->device.size, volume->offset);

	if (has_tags(volume))
		present = data_within(&volume->integrity, present);
	return volume->size ? min_t(u64, present, volume->size) : present;
}

union sector_key describe_sector(const struct volume *volume, u64 position,
				 struct sector_header *header)
{
	const struct cipher_traits *traits = traits_of(volume->cipher.cipher);
	u64 number = position / UNIT + volume->iv_offset;

	put_unaligned_le64(position / UNIT, header->position);
	make_iv(volume->cipher.iv_mode,
		volume->iv_large_sectors ? number / (volume->sector_size / UNIT) : number,
		traits->block_size, header->iv, traits->iv_size);
	/* The choice of key knows nothing of large sectors. */
	return volume->keys[number % volume->cipher.key_count];
}

static void crypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position, bool enc)
{
	enum cipher cipher = volume->cipher.cipher;

	for (size_t done = 0; done < len; done += volume->sector_size) {
		struct sector_header header;
		union sector_key key = describe_sector(volume, position + done, &header);

		if (enc)
			encrypt_sector(cipher, key, data + done, volume->sector_size, header.iv);
		else
			decrypt_sector(cipher, key, data + done, volume->sector_size, &header, NULL);
	}
}

void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position)
{
	crypt_sectors(volume, data, len, position, false);
}

static int read_sectors(const struct volume *volume, u8 *data, size_t len, u64 position)
{
	if (has_tags(volume))
		return read_tagged_sectors(volume, data, len, position);
	if (read_at(volume->device.fd, data, len, volume->offset + position))
		return -1;
	decrypt_sectors(volume, data, len, position);
	return 0;
}

int volume_read(const struct volume *volume, void *buffer, size_t len, u64 position)
{
	u8 sector[MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE), *next = buffer;
	size_t size = volume->sector_size;
	int result = 0;

	for (size_t n; len && !result; next += n, position += n, len -= n) {
		size_t skip = position % size;

		/* A direct read needs aligned memory too. */
		if (!skip && len >= size && !((uintptr_t)next % UNIT)) {
			n = len - len % size;
			result = read_sectors(volume, next, n, position);
			continue;
		}
		n = min_t(size_t, len, size - skip);
		result = read_sectors(volume, sector, size, position - skip);
		if (!result)
			memcpy(next, sector + skip, n);
		memzero_explicit(sector, size);
	}
	return result;
}

/* Each sector goes to the device in one piece, so a process that is killed tears none. */
int volume_write(const struct volume *volume, const void *buffer, size_t len, u64 position)
{
	u8 sectors[32 * MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);
	size_t size = volume->sector_size;
	const u8 *next = buffer;

	for (size_t n; len; next += n, position += n, len -= n) {
		size_t skip = position % size, span = size;

		if (skip || len < size) {
			n = min_t(size_t, len, size - skip);
			if (read_sectors(volume, sectors, size, position - skip))
				return -1;
		} else {
			span = min_t(size_t, len - len % size, sizeof(sectors));
			n = span;
		}
		memcpy(sectors + skip, next, n);
		crypt_sectors(volume, sectors, span, position - skip, true);
		if (write_at(volume->device.fd, sectors, span, volume->offset + position - skip))
			return -1;
	}
	return 0;
}
