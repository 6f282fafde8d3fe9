// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"

bool device_open(struct device *device, const char *path, struct failure *failure)
{
	struct stat status;
	off_t size;

	if (stat(path, &status))
		return fail(failure, "%s: %m", path);
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		return fail(failure, "%s: neither a file nor a block device", path);

	/* Through the page cache, one bad sector would take its neighbours with it. */
	device->fd = open(path, O_RDONLY | O_CLOEXEC | (S_ISBLK(status.st_mode) ? O_DIRECT : 0));
	if (device->fd < 0)
		return fail(failure, "%s: %m", path);
	size = lseek(device->fd, 0, SEEK_END);
	if (size < 0) {
		close(device->fd);
		return fail(failure, "%s: %m", path);
	}
	device->name = path;
	device->size = size;
	return true;
}

static bool starts_with(const struct device *device, const char *magic)
{
	u8 start[MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);

	return !read_at(device->fd, start, sizeof(start), 0) &&
	       !memcmp(start, magic, strlen(magic));
}

bool starts_as_luks(const struct device *device)
{
	return starts_with(device, "LUKS\xba\xbe");
}

/* cryptsetup spoils the magic number so, for as long as it reencrypts. */
bool starts_as_luks1_in_reencryption(const struct device *device)
{
	return starts_with(device, "LUKS\xde\xad");
}

/* A disk with large sectors refuses direct reads of smaller ones. */
static bool stop_direct_reads(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags & O_DIRECT && !fcntl(fd, F_SETFL, flags & ~O_DIRECT);
}

int read_at(int fd, void *buffer, size_t len, u64 position)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = pread(fd, (u8 *)buffer + done, len - done, position + done);

		if (n < 0 && errno == EINVAL && stop_direct_reads(fd))
			continue;
		if (!n)
			errno = ENODATA;
		if (n <= 0)
			return -1;
		done += n;
	}
	return 0;
}
