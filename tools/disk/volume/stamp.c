// SPDX-License-Identifier: GPL-2.0-or-later
#include "parse.h"
#include "stamp.h"

/* What precedes the text keeps e2fsck away. */
#define TEXT_OFFSET	0x68
#define TEXT		"mystrium-convert was interrupted: run it again\n"
#define TEXT_V1 \
	"mystrium-convert was interrupted here. Run it again, with the backup folder that has\n"

#define DIGITS		"0123456789"
#define HEX_DIGITS	DIGITS "abcdef"
#define NAME_CHARACTERS	DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._-"

/* Copy a run of @characters to @word, and step over it and over the @separator after it. */
static bool take_run(const char **text, const char *characters, char separator, char *word,
		     size_t room)
{
	size_t len = strspn(*text, characters);

	if (!len || len >= room || (*text)[len] != separator)
		return false;
	memcpy(word, *text, len);
	word[len] = '\0';
	*text += len + 1;
	return true;
}

static bool take_number(const char **text, char separator, u64 *number)
{
	char digits[24];

	return take_run(text, DIGITS, separator, digits, sizeof(digits)) &&
	       parse_number(digits, number);
}

static bool take_digest(const char **text, u8 digest[STAMP_DIGEST_SIZE])
{
	char hex[2 * STAMP_DIGEST_SIZE + 1];

	if (!take_run(text, HEX_DIGITS, '\n', hex, sizeof(hex)) || strlen(hex) != sizeof(hex) - 1)
		return false;
	for (size_t i = 0; hex[i]; i++)
		digest[i / 2] = digest[i / 2] << 4 | strcspn(HEX_DIGITS, (char[]){ hex[i], '\0' });
	return true;
}

static enum stamp_kind parse_version_1(const char *text, u64 offset, struct stamp *stamp)
{
	static const char header_suffix[] = ".unfinished";
	char *suffix;

	if (!take_run(&text, NAME_CHARACTERS, ' ', stamp->file,
		      sizeof(stamp->file) - strlen(header_suffix)))
		return STAMP_DAMAGED;
	suffix = strrchr(stamp->file, '.');
	if (!suffix || strcmp(suffix, ".redo"))
		return STAMP_DAMAGED;
	if (offset == EXT4_STAMP_OFFSET)
		return STAMP_REDO_FILE;
	/* The redo file of a LUKS1 volume has only the new header, whose backup lies beside it. */
	memcpy(suffix, header_suffix, sizeof(header_suffix));
	return STAMP_HEADER;
}

static enum stamp_kind parse_versioned(const char *text, struct stamp *stamp)
{
	enum stamp_kind kind = STAMP_DAMAGED;
	u64 version;

	if (!take_word(&text, "version ") || !take_number(&text, '\n', &version))
		return STAMP_DAMAGED;
	if (version != 2)
		return STAMP_OTHER_VERSION;
	if (take_word(&text, "log ")) {
		if (take_number(&text, ' ', &stamp->log_offset))
			kind = STAMP_LOG;
	} else if (take_word(&text, "volume ")) {
		if (take_number(&text, ' ', &stamp->log_offset))
			kind = STAMP_VOLUME_LOG;
	} else if (take_word(&text, "header ")) {
		if (take_run(&text, NAME_CHARACTERS, ' ', stamp->file, sizeof(stamp->file)))
			kind = STAMP_HEADER;
	}
	return take_digest(&text, stamp->digest) ? kind : STAMP_DAMAGED;
}

struct stamp parse_stamp(const u8 sector[UNIT], u64 offset)
{
	char terminated[UNIT + 1] = {};
	const char *start = terminated, *text = &terminated[TEXT_OFFSET];
	struct stamp stamp = { .kind = STAMP_NONE };

	memcpy(terminated, sector, UNIT);
	if (take_word(&start, TEXT_V1))
		stamp.kind = parse_version_1(start, offset, &stamp);
	else if (take_word(&text, TEXT))
		stamp.kind = parse_versioned(text, &stamp);
	return stamp;
}

static bool is_within(u64 start, u64 size, u64 device_size)
{
	return !(start % UNIT) && !(size % UNIT) && start <= device_size &&
	       size <= device_size - start;
}

bool parse_index_block(const u8 bytes[INDEX_BLOCK_SIZE], u64 device_size,
		       struct index_block *block)
{
	const u8 *entry = bytes + sizeof(u64);

	block->next = get_unaligned_be64(bytes);
	for (block->count = 0; block->count < INDEX_ENTRIES; entry += 3 * sizeof(u64)) {
		struct extent extent = {
			.position = get_unaligned_be64(entry),
			.source = get_unaligned_be64(entry + 8),
			.size = get_unaligned_be64(entry + 16),
			.kind = EXTENT_NEW,
		};

		if (!extent.size)
			break;
		if (!is_within(extent.position, extent.size, device_size) ||
		    !is_within(extent.source, extent.size, device_size))
			return false;
		block->extents[block->count++] = extent;
	}
	return true;
}
