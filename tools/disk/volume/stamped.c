// SPDX-License-Identifier: GPL-2.0-or-later
#include <openssl/evp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stamped.h"

#define BACKUP_FOLDERS "/var/backups/mystrium, or mystrium-backup on the boot partition"
#define MAX_HEADER_SIZE (16 << 20)	/* of a volume that mystrium-convert decrypts */
#define COPY_FIRST "Do not write to it or repair it: copy it with ddrescue"

struct stamp find_stamp(const struct device *device)
{
	static const u64 offsets[] = { LUKS1_STAMP_OFFSET, EXT4_STAMP_OFFSET };
	u8 start[MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);
	bool is_read = !read_at(device->fd, start, sizeof(start), 0);
	struct stamp stamp = { .kind = STAMP_NONE };

	for (size_t i = 0; i < ARRAY_SIZE(offsets) && stamp.kind == STAMP_NONE; i++)
		if (is_read || !read_at(device->fd, &start[offsets[i]], UNIT, offsets[i]))
			stamp = parse_stamp(&start[offsets[i]], offsets[i]);
	return stamp;
}

struct log_walk {
	struct volume *volume;
	struct failure *failure;
	EVP_MD_CTX *hash;
	u64 listed;		/* bytes of extents */
	bool is_hash_whole;
};

static bool fail_as_damaged(const struct log_walk *walk)
{
	return fail(walk->failure, "%s is half converted, and its redo log is damaged. %s",
		    walk->volume->device.name, COPY_FIRST);
}

static void hash_extent(struct log_walk *walk, const struct extent *extent)
{
	u8 data[16 * MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);

	for (u64 done = 0; done < extent->size && walk->is_hash_whole; done += sizeof(data)) {
		size_t len = min_t(u64, extent->size - done, sizeof(data));

		walk->is_hash_whole =
			!read_at(walk->volume->device.fd, data, len, extent->source + done) &&
			EVP_DigestUpdate(walk->hash, data, len);
	}
}

/* Map and hash the index block at *@offset, and move that on to the next. */
static bool follow_index_block(struct log_walk *walk, u64 *offset)
{
	u8 bytes[INDEX_BLOCK_SIZE] __aligned(MAX_SECTOR_SIZE);
	struct volume *volume = walk->volume;
	struct index_block block;

	if (*offset > volume->size || volume->size - *offset < sizeof(bytes))
		return fail_as_damaged(walk);
	if (read_at(volume->device.fd, bytes, sizeof(bytes), *offset))
		return fail(walk->failure,
			    "%s is half converted, and its redo log cannot be read (%m). %s",
			    volume->device.name, COPY_FIRST);
	if (!parse_index_block(bytes, volume->size, &block))
		return fail_as_damaged(walk);
	walk->is_hash_whole &= EVP_DigestUpdate(walk->hash, bytes, sizeof(bytes));
	for (size_t i = 0; i < block.count; i++) {
		/* Extents do not overlap, so this bounds the reading. */
		walk->listed += block.extents[i].size;
		if (walk->listed > volume->size)
			return fail_as_damaged(walk);
		if (!map_add(&volume->map, block.extents[i], walk->failure))
			return false;
		hash_extent(walk, &block.extents[i]);
	}
	*offset = block.next;
	return true;
}

static bool follow_log(struct log_walk *walk, const struct stamp *stamp,
		       const struct unlock_hooks *hooks)
{
	u64 offset = stamp->log_offset;
	u8 digest[STAMP_DIGEST_SIZE];

	for (size_t blocks = 0; offset && blocks < MAX_INDEX_BLOCKS; blocks++)
		if (!follow_index_block(walk, &offset))
			return false;
	if (offset || !walk->listed || !map_sort(&walk->volume->map))
		return fail_as_damaged(walk);
	/* One bad sector must not keep the user from all the others. */
	if (!walk->is_hash_whole || !EVP_DigestFinal_ex(walk->hash, digest, NULL))
		hooks->warn("%s: part of the redo log cannot be read, so the rest is not verified",
			    walk->volume->device.name);
	else if (memcmp(digest, stamp->digest, sizeof(digest)))
		return fail_as_damaged(walk);
	return true;
}

/* The map's positions are those of the device. */
static bool map_log(struct volume *volume, const struct stamp *stamp,
		    const struct unlock_hooks *hooks, struct failure *failure)
{
	struct log_walk walk = { volume, failure, EVP_MD_CTX_new(), .is_hash_whole = true };
	bool done;

	volume->size = volume->device.size - volume->device.size % UNIT;
	if (walk.hash && EVP_DigestInit_ex(walk.hash, EVP_sha256(), NULL))
		done = follow_log(&walk, stamp, hooks);
	else
		done = fail(failure, "OpenSSL cannot compute SHA-256");
	EVP_MD_CTX_free(walk.hash);
	return done;
}

int unstamped_header(const struct device *device, struct failure *failure)
{
	u8 page[MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);
	u64 end = min_t(u64, device->size, MAX_HEADER_SIZE);
	int fd = memfd_create("header", MFD_CLOEXEC);

	for (u64 at = 0; fd >= 0 && at + sizeof(page) <= end; at += sizeof(page)) {
		/* Most of this is padding, and checksums cover the rest. */
		if (read_at(device->fd, page, sizeof(page), at))
			memset(page, 0, sizeof(page));
		if (!at)
			memset(&page[EXT4_STAMP_OFFSET], 0, UNIT);
		if (write_at(fd, page, sizeof(page), at)) {
			close(fd);
			fd = -1;
		}
	}
	if (fd < 0)
		(void)fail(failure, "cannot copy the header of %s to memory: %m", device->name);
	return fd;
}

bool overlay_volume_log(struct volume *volume, const struct stamp *stamp,
			const struct unlock_hooks *hooks, struct failure *failure)
{
	const struct log_walk walk = { .volume = volume, .failure = failure };
	u32 sector_size = volume->format.sector_size;
	struct extent_map *map = &volume->map;
	size_t kept = 0;

	if (is_half_converted(volume) || has_tags(volume) || volume->offset >= volume->device.size)
		return fail(failure, "the header does not fit the redo log of %s", volume->device.name);
	if (!map_log(volume, stamp, hooks, failure))
		return false;
	for (size_t i = 0; i < map->count; i++) {
		struct extent extent = map->extents[i];

		if (extent.position < volume->offset)
			continue;
		extent.position -= volume->offset;
		if (extent.position % sector_size || extent.size % sector_size)
			return fail_as_damaged(&walk);
		map->extents[kept++] = extent;
	}
	map->count = kept;
	volume->size -= volume->offset;
	volume->size -= volume->size % sector_size;
	return true;
}

bool open_stamped(struct volume *volume, const struct stamp *stamp,
		  const struct unlock_hooks *hooks, struct failure *failure)
{
	const char *name = volume->device.name;

	switch (stamp->kind) {
	case STAMP_LOG:
		volume->format = PLAINTEXT_FORMAT;
		return map_log(volume, stamp, hooks, failure);
	case STAMP_HEADER:
		return fail(failure,
			    "mystrium-convert was replacing the header of %s, and no data has moved: give --header %s, which is in the backup folder (%s)",
			    name, stamp->file, BACKUP_FOLDERS);
	case STAMP_REDO_FILE:
		return fail(failure,
			    "%s is half converted, and the rest of the change is in %s, in the backup folder (%s). %s, and run mystrium-convert on the copy",
			    name, stamp->file, BACKUP_FOLDERS, COPY_FIRST);
	case STAMP_OTHER_VERSION:
		return fail(failure,
			    "another version of mystrium-convert left %s half converted: use the tools of that version",
			    name);
	default:
		return fail(failure, "%s is half converted, and its stamp is damaged. %s", name,
			    COPY_FIRST);
	}
}
