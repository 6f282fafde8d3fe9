// SPDX-License-Identifier: GPL-2.0-only
#include "iv_mode.h"

/* benbi counts cipher blocks from 1, and our drivers declare blocks of one byte. */
#define BENBI_BLOCKS_PER_SECTOR 512

const char *iv_mode_name(enum iv_mode mode)
{
	static const char *const names[IV_MODES] = {
		[IV_PLAIN64] = "plain64", [IV_PLAIN] = "plain", [IV_PLAIN64BE] = "plain64be",
		[IV_BENBI] = "benbi", [IV_NULL] = "null",
	};

	return names[mode];
}

static void end_with_be64(u64 number, u8 tweak[MYSTRIUM_TWEAK_KERNEL])
{
	put_unaligned_be32(upper_32_bits(number), &tweak[MYSTRIUM_TWEAK_KERNEL - 8]);
	put_unaligned_be32(lower_32_bits(number), &tweak[MYSTRIUM_TWEAK_KERNEL - 4]);
}

void make_tweak(enum iv_mode mode, u64 number, u8 tweak[MYSTRIUM_TWEAK_KERNEL])
{
	memset(tweak, 0, MYSTRIUM_TWEAK_KERNEL);
	if (mode == IV_PLAIN64)
		put_unaligned_le64(number, tweak);
	else if (mode == IV_PLAIN)
		put_unaligned_le32(number, tweak);
	else if (mode == IV_PLAIN64BE)
		end_with_be64(number, tweak);
	else if (mode == IV_BENBI)
		end_with_be64(number * BENBI_BLOCKS_PER_SECTOR + 1, tweak);
}
