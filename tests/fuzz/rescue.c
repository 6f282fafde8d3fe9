// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target for all that mystrium-rescue and mystrium-mount parse by
 * themselves.  Each parser must agree with a second one, written here in another
 * way, or must refuse its input unless that meets what the tools rely on.
 *
 * checkpatch-ignore: SPLIT_STRING (a regular expression, which nobody greps for)
 */
#include <getopt.h>
#include <regex.h>
#include <setjmp.h>
#include <stdlib.h>

#include "../../tools/disk/cli/cli.h"
#include "../../tools/disk/volume/ext4.h"
#include "../../tools/disk/volume/parse.h"
#include "../../tools/disk/volume/reencryption.h"
#include "../../tools/disk/volume/stamp.h"

#define MAX_WORDS 32

static void fuzz_number(const char *text)
{
	u64 number, expected;
	bool valid;

	errno = 0;
	expected = strtoull(text, NULL, 10);
	valid = *text && !text[strspn(text, "0123456789")] && !errno;
	assert(parse_number(text, &number) == valid);
	assert(!valid || number == expected);
}

#define COUNT	"(:0*(1|2|4|8|16|32|64))?"
#define DRIVER	"(-[a-z0-9_-]+)?"
#define IV	"-(plain|plain64|plain64be|benbi|null|random)"

static void fuzz_cipher(const char *text)
{
	static const char cipher_specs[] =
		"^((mystrium|aes)" COUNT "(-plain)?|"
		"(aes(:0*1)?-cbc|capi:cbc[(]aes" DRIVER "[)])-essiv:sha256|"
		"(xymmer" COUNT "-mystrium|(mystrium|aes)" COUNT "-cbc|(mysterion|aes)" COUNT "-xts|"
		"xchacha(12|20),aes" COUNT "-adiantum|xymmer-sanse)" IV "(:.*)?|"
		"(capi:(mystrium" DRIVER "|"
		"(mystrium[(]xymmer|cbc[(]mystrium|xts[(](ecb-)?mysterion|(xts|cbc)[(]aes|"
		"adiantum[(]xchacha(12|20),aes)" DRIVER "[)])|"
		"(capi:)?(gimli" DRIVER "|sanse[(]xymmer" DRIVER "[)]))"
		IV "(:[^:]*)?)$";
	static regex_t regex;
	struct cipher_spec spec;
	bool valid;

	if (!regex.re_nsub)
		assert(!regcomp(&regex, cipher_specs, REG_EXTENDED | REG_NOSUB));
	valid = !regexec(&regex, text, 0, NULL, 0);
	assert(!parse_cipher_spec(text, &spec) == valid);
	if (!valid)
		return;
	assert(is_power_of_2(spec.key_count) && spec.key_count <= MAX_KEY_COUNT);
	assert(spec.iv_mode == IV_PLAIN ||
	       strstr(text, spec.cipher == CIPHER_AES_CBC_ESSIV ? "essiv" : iv_mode_name(spec.iv_mode)));
}

/* The input fills the keyslots, which are at the header's end. */
static void fuzz_luks1(const u8 *data, size_t len)
{
	struct {
		u8 start[208];
		struct {
			u32 active, iterations;
			u8 salt[32];
			u32 sector, stripes;
		} slots[8];
	} header = {};
	struct luks1_keyslot slot;

	assert(sizeof(header) == LUKS1_HEADER_SIZE);
	memcpy(header.slots, data, min_t(size_t, len, sizeof(header.slots)));
	for (size_t i = 0; i < ARRAY_SIZE(header.slots); i++) {
		typeof(header.slots[i]) expected = header.slots[i];
		int iterations = be32toh(expected.iterations);	/* OpenSSL's type */
		bool valid = expected.active == htobe32(0xac71f3) &&
			     expected.stripes == htobe32(4000) && iterations > 0;

		assert(parse_luks1_keyslot((u8 *)&header, i, &slot) == valid);
		if (!valid)
			continue;
		assert(slot.iterations == (u32)iterations);
		assert(!memcmp(slot.salt, expected.salt, sizeof(slot.salt)));
		assert(slot.offset == 512ULL * be32toh(expected.sector));
	}
	assert(!parse_luks1_keyslot((u8 *)&header, ARRAY_SIZE(header.slots), &slot));
}

/* The input fills the superblock. */
static void fuzz_ext4(const u8 *data, size_t len)
{
	enum { BLOCKS = 1, LOG_BLOCK = 6, MAGIC = 14, REVISION = 19, FEATURES = 24, HIGH = 84 };
	struct {
		u8 boot[1024];
		u32 word[256];
	} start = {};
	unsigned __int128 size = 0;
	u64 backups[EXT4_MAX_BACKUPS];

	assert(sizeof(start) == EXT4_SUPERBLOCK_END);
	memcpy(start.word, data, min_t(size_t, len, sizeof(start.word)));
	if ((u16)le32toh(start.word[MAGIC]) == 0xef53 && le32toh(start.word[LOG_BLOCK]) < 7 &&
	    le32toh(start.word[REVISION]) < 2) {
		if (le32toh(start.word[FEATURES]) & 0x80)
			size = le32toh(start.word[HIGH]);
		size = size << 32 | le32toh(start.word[BLOCKS]);
		size <<= 10 + le32toh(start.word[LOG_BLOCK]);
	}
	assert(parse_ext4_size((u8 *)&start) == (size >> 64 ? 0 : size));
	for (size_t i = list_ext4_backups((u8 *)&start, backups); i--;)
		assert(backups[i] && backups[i] < size);
}

/* What journal.c reads: sections whose laps and entries come from the input */
static struct {
	struct integrity_layout layout;
	const u8 *data;
	size_t len;
} disk;

int read_at(int fd, void *buffer, size_t len, u64 position)
{
	u64 offset = position - INTEGRITY_SUPERBLOCK_SIZE;

	assert(fd == -1);
	assert(position >= INTEGRITY_SUPERBLOCK_SIZE && position + len <= disk.layout.first_area);
	memset(buffer, 0xff, len);
	for (u8 *unit = buffer; unit < (u8 *)buffer + len; unit += UNIT, offset += UNIT) {
		u64 section = offset / disk.layout.section_size;
		u64 index = offset % disk.layout.section_size / UNIT;
		u8 choice = disk.data[disk.len - 1 - section % disk.len];
		u64 lap = (choice + (index > 5 && choice > 0xe0)) % 4 + 1;

		put_unaligned_le64(disk.data[offset / UNIT % disk.len], unit);
		put_unaligned_le64(lap * 0x1111111111111111 ^ (section << 32 | index),
				   unit + JOURNAL_PAYLOAD);
	}
	return 0;
}

static void fuzz_journal(const struct integrity_layout *layout)
{
	u8 sector[MAX_SECTOR_SIZE], tag[MAX_TAG_SIZE];
	struct journal journal;
	size_t count = 0;

	if (journal_load(&journal, layout, -1, 0))
		assert(errno == EUCLEAN && !journal.count);
	for (u64 at = journal_next(&journal, 0); at != UINT64_MAX; count++) {
		assert(at < layout->data_size && at % layout->sector_size == 0);
		assert(!journal_read(&journal, layout, at, sector, tag));
		at = journal_next(&journal, at + 1);
	}
	assert(count == journal.count);
	journal_free(&journal);
}

/* The input fills the superblock. */
static void fuzz_integrity(const u8 *data, size_t len)
{
	u8 superblock[INTEGRITY_SUPERBLOCK_SIZE] = {};
	struct integrity_layout *layout = &disk.layout;
	u64 last, end;

	memcpy(superblock, data, min_t(size_t, len, sizeof(superblock)));
	if (parse_integrity_superblock(superblock, layout))
		return;
	assert(is_sector_size(layout->sector_size) && layout->tag_size <= MAX_TAG_SIZE);
	last = layout->data_size - layout->sector_size;
	end = place_of_sector(layout, last) + layout->sector_size;
	assert(end < 1ULL << 63 && place_of_tag(layout, last) >= layout->first_area);
	assert(place_of_tag(layout, last) + layout->tag_size <=
	       place_of_sector(layout, last - last % layout->area_data));
	assert(data_within(layout, end) == layout->data_size);

	disk.data = data;
	disk.len = len;
	if (layout->first_area < 512 * 1024)
		fuzz_journal(layout);
}

/* The input follows the text that makes a sector a stamp. */
static void fuzz_stamp(const char *text)
{
	char sector[UNIT + 1] = {}, *rest = &sector[0x68], hex[2 * STAMP_DIGEST_SIZE + 1];
	struct stamp stamp;

	rest = stpcpy(rest, "mystrium-convert was interrupted: run it again\n");
	memcpy(rest, text, strnlen(text, &sector[UNIT] - rest));
	stamp = parse_stamp((u8 *)sector, EXT4_STAMP_OFFSET);
	assert(stamp.kind != STAMP_NONE && stamp.kind != STAMP_REDO_FILE);
	if (stamp.kind != STAMP_LOG && stamp.kind != STAMP_HEADER)
		return;
	for (size_t i = 0; i < STAMP_DIGEST_SIZE; i++)
		sprintf(&hex[2 * i], "%02x", stamp.digest[i]);
	assert(strstr(rest, hex) && strstr(rest, stamp.file) && !strpbrk(stamp.file, "/ '\n\033"));
	assert(stamp.kind != STAMP_LOG || stamp.log_offset == strtoull(strchr(rest, 'g') + 1, NULL, 10));
}

/* The input fills an index block. */
static void fuzz_index_block(const u8 *data, size_t len)
{
	const u64 device_size = 1ULL << 40;
	u8 bytes[INDEX_BLOCK_SIZE] = {};
	struct extent_map map = {};
	struct index_block block;
	struct failure failure;
	bool overlap = false;

	memcpy(bytes, data, min_t(size_t, len, sizeof(bytes)));
	if (!parse_index_block(bytes, device_size, &block))
		return;
	for (struct extent *a = block.extents; a < &block.extents[block.count]; a++) {
		assert((unsigned __int128)a->position + a->size <= device_size);
		assert((unsigned __int128)a->source + a->size <= device_size);
		for (struct extent *b = block.extents; b < a; b++)
			overlap |= a->position < b->position + b->size &&
				   b->position < a->position + a->size;
		assert(map_add(&map, *a, &failure));
	}
	assert(map_sort(&map) == !overlap);
	for (struct extent *a = block.extents; a < &block.extents[block.count] && !overlap; a++) {
		assert(map_find(&map, a->position, 0).source == a->source);
		assert(map_find(&map, a->position + a->size - 1, 0).source == a->source);
		assert(map_find(&map, a->position + a->size, 0).position == a->position + a->size);
	}
	free(map.extents);
}

/* The input is a LUKS2 header's JSON. */
static void fuzz_reencryption(const char *text)
{
	const struct device device = { .name = "", .size = 1 << 30 };
	json_object *metadata = *text == '{' ? json_tokener_parse(text) : NULL;
	struct extent_map map = {};
	struct reencryption state;
	struct failure failure;
	u64 position = 0;

	if (metadata && map_reencryption(metadata, &device, &state, &map, &failure)) {
		for (struct extent *e = map.extents; e < &map.extents[map.count]; e++) {
			const struct segment_format *format = e->kind ? &state.old : &state.new;

			assert(e->position == position && e->size && e->source < MAX_POSITION);
			assert(format->is_used && is_sector_size(format->sector_size));
			assert(!((e->position | e->size) % format->sector_size));
			assert((e->kind >= EXTENT_JOURNAL) == (e == state.hotzone));
			assert(e->kind != EXTENT_JOURNAL || e->size <= MAX_AREA_SIZE);
			position += e->size;
		}
		assert(position == state.size && position < MAX_POSITION);
	}
	free(map.extents);
	json_object_put(metadata);
}

static jmp_buf ended;

/* options.c is compiled to call these two. */
_Noreturn void instead_of_exit(int status)
{
	assert(status == 0);
	longjmp(ended, 1);
}

_Noreturn void instead_of_errx(int status, const char *format, ...)
{
	assert(status == STATUS_FAILED && *format);
	longjmp(ended, 1);
}

static void fuzz_options(char *text)
{
	static const struct command command = {
		"", "", "OUTPUT", { { "skip-unreadable", "" }, { "force", "" } }
	};
	char *argv[MAX_WORDS + 1] = { "mystrium-rescue" };
	struct options options;
	struct volume_spec o;
	int argc = 1;

	while (text && argc < MAX_WORDS)
		argv[argc++] = strsep(&text, " ");
	optind = 0;
	opterr = 0;
	if (setjmp(ended))
		return;
	parse_options(&options, &command, argc, argv);
	o = options.spec;

	assert(o.device && options.output);
	assert(!(o.key_file && o.volume_key_file) && !(o.cipher && o.header));
	assert(o.cipher || !(o.hash || o.offset || o.skip || o.key_bits || o.iv_large_sectors));
	assert(o.sector_size == 512 ||
	       (o.cipher && (o.sector_size == 1024 || o.sector_size == 2048 ||
			     o.sector_size == 4096)));
	assert(!o.key_bits || (o.key_bits % 8 == 0 && o.key_bits >= 128));
	assert(o.key_bits <= 64 * 512 && o.key_slot >= ANY_KEY_SLOT && o.key_slot < 32);
	assert(o.offset < 1ULL << (63 - 9));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t len)
{
	char *text = strndup((const char *)data, len);

	fuzz_number(text);
	fuzz_cipher(text);
	fuzz_stamp(text);
	fuzz_reencryption(text);
	fuzz_options(text);
	fuzz_luks1(data, len);
	fuzz_ext4(data, len);
	fuzz_integrity(data, len);
	fuzz_index_block(data, len);
	free(text);
	return 0;
}
