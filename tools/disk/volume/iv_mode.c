// SPDX-License-Identifier: GPL-2.0-or-later
#include "iv_mode.h"

const char *iv_mode_name(enum iv_mode mode)
{
	static const char *const names[IV_MODES] = {
		[IV_PLAIN64] = "plain64", [IV_PLAIN] = "plain", [IV_PLAIN64BE] = "plain64be",
		[IV_BENBI] = "benbi", [IV_NULL] = "null", [IV_RANDOM] = "random",
	};

	return names[mode];
}

static void store_be64(u64 number, u8 *bytes)
{
	put_unaligned_be32(upper_32_bits(number), bytes);
	put_unaligned_be32(lower_32_bits(number), bytes + 4);
}

void make_iv(enum iv_mode mode, u64 number, size_t block_size, u8 *iv, size_t iv_size)
{
	memset(iv, 0, iv_size);
	if (mode == IV_PLAIN64)
		put_unaligned_le64(number, iv);
	else if (mode == IV_PLAIN)
		put_unaligned_le32(number, iv);
	else if (mode == IV_PLAIN64BE)
		store_be64(number, iv + iv_size - 8);
	else if (mode == IV_BENBI)	/* which counts the cipher's blocks, from 1 */
		store_be64(number * (512 / block_size) + 1, iv + iv_size - 8);
}
