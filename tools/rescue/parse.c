// SPDX-License-Identifier: GPL-2.0-only
/* Parsers.  They do no input or output, so that they can be fuzzed. */
#include <limits.h>

#include "parse.h"

bool parse_number(const char *text, u64 *number)
{
	*number = 0;
	do {
		if (*text < '0' || *text > '9' ||
		    __builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, *text - '0', number))
			return false;
	} while (*++text);
	return true;
}

bool parse_cipher(const char *spelling, bool *iv_64_bits)
{
	/* The three names of the cipher, as dm-crypt can be made to ask for them */
	static const char *const names[] = {
		"xymmer-mystrium", "mystrium-cbc", "capi:mystrium",
		"capi:mystrium(xymmer)", "capi:cbc(mystrium)",
	};

	*iv_64_bits = false;
	if (!strcmp(spelling, "mystrium") || !strcmp(spelling, "mystrium-plain"))
		return true;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t len = strlen(names[i]);

		if (strncmp(spelling, names[i], len))
			continue;
		*iv_64_bits = !strcmp(spelling + len, "-plain64");
		if (*iv_64_bits || !strcmp(spelling + len, "-plain"))
			return true;
	}
	return false;
}

bool is_sector_size(u64 size)
{
	return size >= UNIT && size <= MAX_SECTOR_SIZE && is_power_of_2(size);
}

/* The LUKS1 On-Disk Format Specification, section 3 */
#define LUKS1_FIRST_KEYSLOT	208
#define LUKS1_KEYSLOT_SIZE	48
#define LUKS1_KEYSLOT_ENABLED	0x00ac71f3

bool parse_luks1_keyslot(const u8 header[LUKS1_HEADER_SIZE], unsigned int index,
			 struct luks1_keyslot *slot)
{
	const u8 *fields;

	if (index >= LUKS1_KEYSLOTS)
		return false;
	fields = &header[LUKS1_FIRST_KEYSLOT + LUKS1_KEYSLOT_SIZE * index];
	slot->iterations = get_unaligned_be32(&fields[4]);
	memcpy(slot->salt, &fields[8], LUKS1_SALT_SIZE);
	slot->offset = (u64)get_unaligned_be32(&fields[40]) * UNIT;

	return get_unaligned_be32(&fields[0]) == LUKS1_KEYSLOT_ENABLED &&
	       get_unaligned_be32(&fields[44]) == LUKS1_STRIPES &&
	       slot->iterations && slot->iterations <= INT_MAX;
}

/* Linux's Documentation/filesystems/ext4/super.rst */
#define EXT4_SUPERBLOCK		1024
#define EXT4_MAGIC		0xef53
#define EXT4_INCOMPAT_64BIT	0x80
#define EXT4_MAX_LOG_BLOCK_SIZE	6

u64 parse_ext4_size(const u8 start[EXT4_SUPERBLOCK_END])
{
	const u8 *super = &start[EXT4_SUPERBLOCK];
	u64 blocks = get_unaligned_le32(&super[0x4]);
	u32 log_block_size = get_unaligned_le32(&super[0x18]);
	u32 revision = get_unaligned_le32(&super[0x4c]);
	u64 size;

	/* The magic number has only 16 bits, so noise needs more to rule it out. */
	if ((get_unaligned_le32(&super[0x38]) & 0xffff) != EXT4_MAGIC ||
	    log_block_size > EXT4_MAX_LOG_BLOCK_SIZE || revision > 1)
		return 0;
	if (get_unaligned_le32(&super[0x60]) & EXT4_INCOMPAT_64BIT)
		blocks |= (u64)get_unaligned_le32(&super[0x150]) << 32;
	return __builtin_mul_overflow(blocks, 1024 << log_block_size, &size) ? 0 : size;
}
