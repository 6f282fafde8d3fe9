// SPDX-License-Identifier: GPL-2.0-only
/* Reading sectors, and what dm-crypt does to them. */
#include "volume.h"

bool volume_set_key(struct volume *volume, const void *key, size_t len, struct failure *failure)
{
	size_t count = volume->cipher.key_count, each = len / count;

	volume_wipe_key(volume);
	for (size_t i = 0; i < count; i++) {
		int error = mystrium_key_new(&volume->keys[i], (const u8 *)key + i * each, each);

		if (error)
			return fail(failure, "cannot set the key: %s", strerror(-error));
	}
	return true;
}

void volume_wipe_key(struct volume *volume)
{
	for (size_t i = 0; i < ARRAY_SIZE(volume->keys); i++) {
		mystrium_key_free(volume->keys[i]);
		volume->keys[i] = NULL;
	}
}

u64 volume_bytes_present(const struct volume *volume)
{
	u64 present = volume->device.size - min_t(u64, volume->device.size, volume->offset);

	return volume->size ? min_t(u64, present, volume->size) : present;
}

void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position)
{
	for (size_t done = 0; done < len; done += volume->sector_size) {
		u64 number = (position + done) / UNIT + volume->iv_offset;
		/* The choice of key knows nothing of large sectors. */
		const struct mystrium_key *key = volume->keys[number % volume->cipher.key_count];
		u8 tweak[MYSTRIUM_TWEAK_KERNEL];

		if (volume->iv_large_sectors)
			number /= volume->sector_size / UNIT;
		make_tweak(volume->cipher.iv_mode, number, tweak);
		mystrium_decrypt(key, data + done, data + done, volume->sector_size,
				 tweak, sizeof(tweak));
	}
}

static int read_sectors(const struct volume *volume, u8 *data, size_t len, u64 position)
{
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
