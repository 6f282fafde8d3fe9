// SPDX-License-Identifier: GPL-2.0-or-later
#include <openssl/evp.h>
#include <stdlib.h>

#include "hotzone.h"

/* The LUKS2 On-Disk Format Specification, section 2.1.  The JSON follows the binary part. */
#define BINARY_SIZE		4096
#define COPY_SIZE_FIELD		8
#define SEQUENCE_FIELD		16
#define HASH_NAME_FIELD		72
#define HASH_NAME_SIZE		32
#define CHECKSUM_FIELD		448
#define CHECKSUM_SIZE		64
#define MIN_COPY_SIZE		(16 << 10)
#define MAX_COPY_SIZE		(4 << 20)

/* The checksum covers its own field as zeros, which this leaves there. */
static bool has_right_checksum(u8 *copy, size_t size)
{
	u8 stored[CHECKSUM_SIZE], right[EVP_MAX_MD_SIZE];
	char hash[HASH_NAME_SIZE + 1] = {};
	size_t len;

	memcpy(hash, &copy[HASH_NAME_FIELD], HASH_NAME_SIZE);
	memcpy(stored, &copy[CHECKSUM_FIELD], CHECKSUM_SIZE);
	memset(&copy[CHECKSUM_FIELD], 0, CHECKSUM_SIZE);
	return EVP_Q_digest(NULL, hash, NULL, copy, size, right, &len) && len &&
	       len <= CHECKSUM_SIZE && !memcmp(stored, right, len);
}

json_object *metadata_before_hotzone(const struct device *header)
{
	u8 first[BINARY_SIZE] __aligned(MAX_SECTOR_SIZE), *second;
	json_object *metadata = NULL;
	u64 size;

	if (read_at(header->fd, first, sizeof(first), 0))
		return NULL;
	size = get_unaligned_be64(&first[COPY_SIZE_FIELD]);
	if (size < MIN_COPY_SIZE || size > MAX_COPY_SIZE || !is_power_of_2(size))
		return NULL;
	second = aligned_alloc(MAX_SECTOR_SIZE, size);
	if (second && !read_at(header->fd, second, size, size) &&
	    !memcmp(second, "SKUL\xba\xbe\0\2", 8) && !second[size - 1] &&
	    get_unaligned_be64(&second[SEQUENCE_FIELD]) + 1 ==
	    get_unaligned_be64(&first[SEQUENCE_FIELD]) && has_right_checksum(second, size))
		metadata = json_tokener_parse((char *)&second[BINARY_SIZE]);
	free(second);
	return metadata;
}

/* Whether no unit in place is what the journal's becomes.  What cannot be read might be. */
static bool is_untouched(const struct volume *volume, const struct extent *journal, u64 in_place)
{
	u8 saved[16 * MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);
	u8 found[sizeof(saved)] __aligned(MAX_SECTOR_SIZE), converted[sizeof(saved)];
	bool untouched = true;

	for (u64 done = 0; done < journal->size && untouched; done += sizeof(saved)) {
		size_t len = min_t(u64, journal->size - done, sizeof(saved));
		u64 position = journal->position + done;

		untouched = !read_at(volume->header.fd, saved, len, journal->source + done) &&
			    !read_at(volume->device.fd, found, len, in_place + done) &&
			    !decrypt_sectors(&volume->old_format, memcpy(converted, saved, len), len,
					     position) &&
			    !encrypt_sectors(&volume->format, converted, len, position);
		for (size_t at = 0; at < len && untouched; at += UNIT)
			untouched = memcmp(&found[at], &converted[at], UNIT);
	}
	memzero_explicit(converted, sizeof(converted));
	return untouched;
}

static bool load_checksums(struct volume *volume, const struct reencryption *state,
			   struct failure *failure)
{
	struct checksums *checksums = &volume->checksums;
	u64 blocks = state->hotzone->size / state->checksum_block_size;
	size_t len;

	checksums->block_size = state->checksum_block_size;
	checksums->hash = EVP_get_digestbyname(state->checksum_hash);
	if (!checksums->hash || EVP_MD_size(checksums->hash) <= 0)
		return fail(failure, "OpenSSL lacks the hash of the hotzone's checksums, '%s'",
			    state->checksum_hash);
	if (blocks > state->area_size / EVP_MD_size(checksums->hash))
		return fail(failure, "%s: the header is damaged: its hotzone has too few checksums",
			    volume->header.name);
	len = round_up(blocks * EVP_MD_size(checksums->hash), MAX_SECTOR_SIZE);
	checksums->list = aligned_alloc(MAX_SECTOR_SIZE, len);
	if (!checksums->list || read_at(volume->header.fd, checksums->list, len, state->area_offset))
		return fail(failure, "%s: cannot read the hotzone's checksums: %m",
			    volume->header.name);
	return true;
}

bool open_hotzone(struct volume *volume, const struct reencryption *state,
		  struct failure *failure)
{
	struct extent *hotzone = state->hotzone;

	if (hotzone->kind == EXTENT_CHECKSUMMED)
		return load_checksums(volume, state, failure);
	/*
	 * Any run of cryptsetup copies the first header over an older second one, and so hides
	 * that the journal may be stale.  But then the old content is still in place.
	 */
	if (!state->is_journal_flushed && is_untouched(volume, hotzone, state->in_place)) {
		hotzone->kind = EXTENT_OLD;
		hotzone->source = state->in_place;
	}
	return true;
}
