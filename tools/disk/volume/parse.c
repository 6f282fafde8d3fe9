// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsers.  They do no input or output, so that they can be fuzzed. */
#include <limits.h>

#include "parse.h"

bool take_word(const char **text, const char *word)
{
	if (strncmp(*text, word, strlen(word)))
		return false;
	*text += strlen(word);
	return true;
}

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
