// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What dm-crypt stores for a sector is the proof, from the cipher itself or from HMAC,
 * and then the IV if that is random.
 */
#include <openssl/hmac.h>

#include "tags.h"

#define BATCH 64	/* sectors whose tags are read at once */

static size_t stored_iv_size(const struct tags *tags)
{
	const struct cipher_spec *cipher = &tags->format->cipher;

	return cipher->iv_mode == IV_RANDOM ? traits_of(cipher->cipher)->iv_size : 0;
}

/* Sets tags->hmac, and returns whether the proofs have a size that goes with @kind. */
static bool choose_proof(struct tags *tags, const char *kind, size_t size)
{
	char hash[32];

	/* With ESSIV the proof covers the encrypted IV, which only aes.c sees. */
	if (tags->format->cipher.cipher == CIPHER_AES_CBC_ESSIV)
		return false;
	if (traits_of(tags->format->cipher.cipher)->authenticates)
		return !strcmp(kind, "aead") && size == MYSTRIUM_TAG_SIZE;
	if (sscanf(kind, "hmac(%31[^)])", hash) != 1)
		return !strcmp(kind, "none") && !size;
	tags->hmac = EVP_get_digestbyname(hash);
	return tags->hmac && size && size <= (size_t)EVP_MD_size(tags->hmac);
}

bool open_tags(struct tags *tags, const char *kind, unsigned int tag_size,
	       void (*warn)(const char *format, ...), struct failure *failure)
{
	u8 superblock[INTEGRITY_SUPERBLOCK_SIZE] __aligned(MAX_SECTOR_SIZE);
	struct integrity_layout *layout = &tags->layout;
	const struct device *device = tags->device;
	const char *fault;

	if (tag_size < stored_iv_size(tags) ||
	    !choose_proof(tags, kind, tag_size - stored_iv_size(tags)))
		return fail(failure,
			    "%s has integrity tags of a kind that this tool lacks, %s: open it with cryptsetup",
			    device->name, kind);
	if (read_at(device->fd, superblock, sizeof(superblock), tags->offset))
		return fail(failure, "%s: cannot read dm-integrity's superblock: %m", device->name);
	fault = parse_integrity_superblock(superblock, layout);
	if (!fault && (layout->tag_size != tag_size ||
		       layout->sector_size != tags->format->sector_size))
		fault = "disagrees with the header";
	if (fault)
		return fail(failure, "%s: dm-integrity's superblock %s", device->name, fault);

	if (journal_load(&tags->journal, layout, device->fd, tags->offset))
		warn("%s: cannot use the journal (%s): %s", device->name,
		     errno == EUCLEAN ? "it is damaged" : strerror(errno),
		     "what was written just before a crash may be outdated, or fail its tag");
	return true;
}

static bool hmac_is_right(const struct tags *tags, const struct sector_header *header,
			  const u8 *sector, const u8 *proof, size_t proof_size)
{
	size_t start = sizeof(header->position) + traits_of(tags->format->cipher.cipher)->iv_size;
	u8 message[sizeof(*header) + MAX_SECTOR_SIZE], right[EVP_MAX_MD_SIZE];
	bool same;

	memcpy(message, header, start);
	memcpy(message + start, sector, tags->format->sector_size);
	same = HMAC(tags->hmac, tags->hmac_key.data, tags->hmac_key.len, message,
		    start + tags->format->sector_size, right, NULL) &&
	       !crypto_memneq(proof, right, proof_size);
	memzero_explicit(right, sizeof(right));
	return same;
}

static int open_sector(const struct tags *tags, u8 *sector, u64 position, const u8 *tag)
{
	size_t iv_size = stored_iv_size(tags), proof_size = tags->layout.tag_size - iv_size;
	struct sector_header header;
	union sector_key key = describe_sector(tags->format, position, &header);

	memcpy(header.iv, tag + proof_size, iv_size);
	if ((!tags->hmac || hmac_is_right(tags, &header, sector, tag, proof_size)) &&
	    decrypt_sector(tags->format->cipher.cipher, key, sector, tags->format->sector_size,
			   &header, tag))
		return 0;
	errno = EBADMSG;
	return -1;
}

static int read_from_journal(const struct tags *tags, u8 *sector, u64 position)
{
	u8 tag[MAX_TAG_SIZE];

	return journal_read(&tags->journal, &tags->layout, position, sector, tag) ?:
	       open_sector(tags, sector, position, tag);
}

/* At most BATCH sectors of one area.  A direct read takes whole units. */
static int read_from_area(const struct tags *tags, u8 *data, size_t len, u64 position)
{
	u8 batch[BATCH * MAX_TAG_SIZE + 2 * UNIT] __aligned(MAX_SECTOR_SIZE);
	const struct integrity_layout *layout = &tags->layout;
	u64 first_tag = tags->offset + place_of_tag(layout, position);
	size_t skip = first_tag % UNIT, count = len / layout->sector_size;
	int fd = tags->device->fd;

	if (read_at(fd, batch, round_up(skip + count * layout->tag_size, UNIT), first_tag - skip) ||
	    read_at(fd, data, len, tags->offset + place_of_sector(layout, position)))
		return -1;
	for (size_t i = 0, at = 0; i < count; i++, at += layout->sector_size)
		if (open_sector(tags, data + at, position + at, &batch[skip + i * layout->tag_size]))
			return -1;
	return 0;
}

int read_tagged_sectors(const struct tags *tags, u8 *data, size_t len, u64 position)
{
	const struct integrity_layout *layout = &tags->layout;
	int result = 0;

	for (size_t n; len && !result; data += n, position += n, len -= n) {
		u64 until_journal = journal_next(&tags->journal, position) - position;

		n = min_t(size_t, len, BATCH * layout->sector_size);
		n = min_t(u64, n, layout->area_data - position % layout->area_data);
		n = min_t(u64, n, until_journal) ?: layout->sector_size;
		result = until_journal ? read_from_area(tags, data, n, position) :
					 read_from_journal(tags, data, position);
	}
	return result;
}
