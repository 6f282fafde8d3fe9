/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The disk or image that holds a volume or its header. */
#ifndef VOLUME_DEVICE_H
#define VOLUME_DEVICE_H

#include "../../../port/base.h"
#include "failure.h"

/* Offsets and tweaks count in these, whatever a volume's own sector size is. */
#define UNIT		512
#define MAX_SECTOR_SIZE	4096

struct device {
	const char *name;
	int fd;
	u64 size;
};

/* A disk is writable only if nothing has it mounted or mapped, and then nothing can. */
bool device_from_path(struct device *device, const char *path, bool writable,
		      struct failure *failure);

bool starts_as_luks(const struct device *device);
bool starts_as_luks1_in_reencryption(const struct device *device);

/* Read or write all of @len, or return -1 with errno set. */
int read_at(int fd, void *buffer, size_t len, u64 position);
int write_at(int fd, const void *buffer, size_t len, u64 position);

/* Likewise.  A device that cannot discard does nothing, and that is no error. */
int discard_at(int fd, u64 len, u64 position);

/* The least that can be read or written directly */
unsigned int logical_block_size(const struct device *device);

#endif /* VOLUME_DEVICE_H */
