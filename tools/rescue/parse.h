/* SPDX-License-Identifier: GPL-2.0-only */
/* All the parsing of untrusted bytes that libcryptsetup does not do for us. */
#ifndef RESCUE_PARSE_H
#define RESCUE_PARSE_H

#include "rescue.h"

/* A decimal number and nothing else */
bool parse_number(const char *text, u64 *number);

/* Whether a --cipher is a spelling of Mystrium, and with which sector numbers */
bool parse_cipher(const char *spelling, bool *iv_64_bits);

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

#define EXT4_SUPERBLOCK_END	2048

/* The size in bytes of the ext2, ext3 or ext4 file system that starts so, or 0 */
u64 parse_ext4_size(const u8 start[EXT4_SUPERBLOCK_END]);

#endif /* RESCUE_PARSE_H */
