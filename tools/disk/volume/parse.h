/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Words, numbers, and the part of a LUKS1 header that libcryptsetup does not show. */
#ifndef VOLUME_PARSE_H
#define VOLUME_PARSE_H

#include "device.h"

/* If *@text starts with @word, step over it. */
bool take_word(const char **text, const char *word);

/* A decimal number and nothing else */
bool parse_number(const char *text, u64 *number);

bool is_sector_size(u64 size);

#define LUKS1_HEADER_SIZE	592
#define LUKS1_KEYSLOTS		8
#define LUKS1_SALT_SIZE		32
#define LUKS1_STRIPES		4000

struct luks1_keyslot {
	u32 iterations;
	u8 salt[LUKS1_SALT_SIZE];
	u64 offset;		/* of the key material, in bytes */
};

/* Whether keyslot @index is in use and makes sense */
bool parse_luks1_keyslot(const u8 header[LUKS1_HEADER_SIZE], unsigned int index,
			 struct luks1_keyslot *slot);

#endif /* VOLUME_PARSE_H */
