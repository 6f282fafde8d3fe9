// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading and writing a volume's sectors, wherever they are stored. */
#include "volume.h"

void volume_wipe_key(struct volume *volume)
{
	format_wipe_key(&volume->format);
	format_wipe_key(&volume->old_format);
	secret_free(&volume->tags.hmac_key);
}

static const struct device *store_of(const struct volume *volume, const struct extent *extent)
{
	return extent->kind == EXTENT_JOURNAL ? &volume->header : &volume->device;
}

static u64 mapped_bytes_present(const struct volume *volume)
{
	u64 present = min_t(u64, volume->size, volume->device.size);

	while (present) {
		struct extent last = map_find(&volume->map, present - 1, volume->offset);
		u64 end = store_of(volume, &last)->size;

		if (end > last.source)
			return min_t(u64, present, last.position + (end - last.source));
		present = last.position;
	}
	return 0;
}

u64 volume_bytes_present(const struct volume *volume)
{
	u64 present = volume->device.size - min_t(u64, volume->device.size, volume->offset);

	if (is_half_converted(volume))
		return mapped_bytes_present(volume);
	if (has_tags(volume))
		present = data_within(&volume->tags.layout, present);
	return volume->size ? min_t(u64, present, volume->size) : present;
}

static const struct sector_format *format_of(const struct volume *volume,
					     const struct extent *extent)
{
	return extent->kind == EXTENT_NEW ? &volume->format : &volume->old_format;
}

/* The least that can be decrypted by itself */
static size_t sector_size_of(const struct volume *volume, const struct extent *extent)
{
	return extent->kind == EXTENT_CHECKSUMMED ? volume->checksums.block_size :
						    format_of(volume, extent)->sector_size;
}

static int read_sectors(const struct volume *volume, const struct extent *extent, u8 *data,
			size_t len, u64 position)
{
	if (has_tags(volume))
		return read_tagged_sectors(&volume->tags, data, len, position);
	if (read_at(store_of(volume, extent)->fd, data, len,
		    extent->source + (position - extent->position)))
		return -1;
	if (extent->kind == EXTENT_CHECKSUMMED)
		return decrypt_checksummed(&volume->checksums, extent->position,
					   &volume->old_format, &volume->format, data, len, position);
	return decrypt_sectors(format_of(volume, extent), data, len, position);
}

int volume_read(const struct volume *volume, void *buffer, size_t len, u64 position)
{
	u8 sector[MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE), *next = buffer;
	int result = 0;

	for (size_t n; len && !result; next += n, position += n, len -= n) {
		struct extent extent = map_find(&volume->map, position, volume->offset);
		size_t size = sector_size_of(volume, &extent), skip = position % size;

		/* A direct read needs aligned memory too. */
		if (!skip && len >= size && !((uintptr_t)next % UNIT)) {
			n = min_t(u64, len - len % size, extent.position + extent.size - position);
			result = read_sectors(volume, &extent, next, n, position);
			continue;
		}
		n = min_t(size_t, len, size - skip);
		result = read_sectors(volume, &extent, sector, size, position - skip);
		if (!result)
			memcpy(next, sector + skip, n);
		memzero_explicit(sector, size);
	}
	return result;
}

int volume_write_sectors(const struct volume *volume, u8 *sectors, size_t len, u64 position)
{
	return encrypt_sectors(&volume->format, sectors, len, position) ?:
	       write_at(volume->device.fd, sectors, len, volume->offset + position);
}

/* Each sector goes to the device in one piece, so a process that is killed tears none. */
int volume_write(const struct volume *volume, const void *buffer, size_t len, u64 position)
{
	u8 sectors[32 * MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);
	size_t size = volume->format.sector_size;
	const u8 *next = buffer;

	for (size_t n; len; next += n, position += n, len -= n) {
		size_t skip = position % size, span = size;

		if (skip || len < size) {
			n = min_t(size_t, len, size - skip);
			if (volume_read(volume, sectors, size, position - skip))
				return -1;
		} else {
			span = min_t(size_t, len - len % size, sizeof(sectors));
			n = span;
		}
		memcpy(sectors + skip, next, n);
		if (volume_write_sectors(volume, sectors, span, position - skip))
			return -1;
	}
	return 0;
}
