/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an ext2, ext3 or ext4 superblock says about the rest of its volume. */
#ifndef VOLUME_EXT4_H
#define VOLUME_EXT4_H

#include "volume.h"

#define EXT4_SUPERBLOCK_END	2048
#define EXT4_MAX_BACKUPS	64	/* 32 bits hold 45 powers of 3, 5 and 7 */

/* The size in bytes of the file system that starts so, or 0 */
u64 parse_ext4_size(const u8 start[EXT4_SUPERBLOCK_END]);

/* Lists byte positions that must hold a copy of the superblock, and returns how many. */
size_t list_ext4_backups(const u8 start[EXT4_SUPERBLOCK_END], u64 positions[EXT4_MAX_BACKUPS]);

#endif /* VOLUME_EXT4_H */
