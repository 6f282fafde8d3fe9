/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two files or devices keep their bytes in the same place. */
#ifndef RESCUE_STORAGE_H
#define RESCUE_STORAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/*
 * Whether writing to @b can change the bytes of @a from @start to before @end: through
 * links, partitions, loop devices, mappings and file systems.  A directory stands for
 * a new file in it.  Two mappings of one disk count as apart, as two files of one file
 * system do.
 */
bool storage_overlaps(const struct stat *a, uint64_t start, uint64_t end, const struct stat *b);

#endif /* RESCUE_STORAGE_H */
