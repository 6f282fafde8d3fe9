// SPDX-License-Identifier: GPL-2.0-only
/* Reading sectors, and what dm-crypt does to them. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "volume.h"

bool volume_set_key(struct volume *volume, const void *key, size_t len)
{
	size_t count = volume->cipher.key_count, each = len / count;

	volume_wipe_key(volume);
	volume->keys = aligned_alloc(_Alignof(struct mystrium_key), count * sizeof(*volume->keys));
	if (!volume->keys)
		return false;
	for (size_t i = 0; i < count; i++)
		mystrium_setkey(&volume->keys[i], (const u8 *)key + i * each, each,
				best_backend(XYMMER_BACKENDS));
	return true;
}

void volume_wipe_key(struct volume *volume)
{
	if (volume->keys)
		memzero_explicit(volume->keys, volume->cipher.key_count * sizeof(*volume->keys));
	free(volume->keys);
	volume->keys = NULL;
}

void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position)
{
	for (size_t done = 0; done < len; done += volume->sector_size) {
		u64 number = (position + done) / UNIT + volume->iv_offset;
		/* The choice of key knows nothing of large sectors. */
		const struct mystrium_key *key = &volume->keys[number % volume->cipher.key_count];
		u8 tweak[MYSTRIUM_IV_SIZE];

		if (volume->iv_large_sectors)
			number /= volume->sector_size / UNIT;
		make_tweak(volume->cipher.iv_mode, number, tweak);
		mystrium_decrypt_message(key, data + done, data + done, volume->sector_size,
					 tweak, sizeof(tweak));
	}
}

/* A disk with large sectors refuses direct reads of smaller ones. */
static bool stop_direct_reads(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags & O_DIRECT && !fcntl(fd, F_SETFL, flags & ~O_DIRECT);
}

int read_at(int fd, void *buffer, size_t len, u64 position)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = pread(fd, (u8 *)buffer + done, len - done, position + done);

		if (n < 0 && errno == EINVAL && stop_direct_reads(fd))
			continue;
		if (!n)
			errno = ENODATA;
		if (n <= 0)
			return -1;
		done += n;
	}
	return 0;
}
