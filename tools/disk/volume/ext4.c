// SPDX-License-Identifier: GPL-2.0-or-later
#include "ext4.h"

/* Linux's Documentation/filesystems/ext4/super.rst */
#define EXT4_SUPERBLOCK		1024
#define EXT4_MAGIC		0xef53
#define EXT4_COMPAT_SPARSE_SUPER2 0x200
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

size_t list_ext4_backups(const u8 start[EXT4_SUPERBLOCK_END], u64 positions[EXT4_MAX_BACKUPS])
{
	const u8 *super = &start[EXT4_SUPERBLOCK];
	u64 first_block = get_unaligned_le32(&super[0x14]);
	u64 group_blocks = get_unaligned_le32(&super[0x20]);
	u64 size = parse_ext4_size(start);
	u32 groups[EXT4_MAX_BACKUPS];
	size_t count = 0, listed = 0;
	unsigned int block_shift;

	if (!size || !group_blocks)
		return 0;
	block_shift = 10 + get_unaligned_le32(&super[0x18]);

	if (get_unaligned_le32(&super[0x5c]) & EXT4_COMPAT_SPARSE_SUPER2) {
		groups[count++] = get_unaligned_le32(&super[0x24c]);
		groups[count++] = get_unaligned_le32(&super[0x250]);
	} else {
		groups[count++] = 1;
		for (u64 base = 3; base <= 7; base += 2)
			for (u64 group = base; group <= UINT32_MAX; group *= base)
				groups[count++] = group;
	}

	for (size_t i = 0; i < count; i++) {
		u64 block = first_block + groups[i] * group_blocks;

		if (groups[i] && block < size >> block_shift)
			positions[listed++] = block << block_shift;
	}
	return listed;
}
