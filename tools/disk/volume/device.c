// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"

bool device_from_path(struct device *device, const char *path, bool writable,
		      struct failure *failure)
{
	int flags = O_CLOEXEC | (writable ? O_RDWR : O_RDONLY);
	struct stat status;
	off_t size;

	if (stat(path, &status))
		return fail(failure, "%s: %m", path);
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		return fail(failure, "%s: neither a file nor a block device", path);

	/* Through the page cache, one bad sector would take its neighbours with it. */
	if (S_ISBLK(status.st_mode))
		flags |= O_DIRECT | (writable ? O_EXCL : 0);
	device->fd = open(path, flags);
	if (device->fd < 0 && errno == EBUSY)
		return fail(failure, "%s is open elsewhere: see lsblk", path);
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

/* A disk with large sectors refuses direct access to smaller ones. */
static bool stop_direct_access(int fd)
{
	return !fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_DIRECT);
}

static int transfer(int fd, u8 *buffer, size_t len, u64 position, bool writing)
{
	bool may_be_direct = true;

	for (size_t done = 0; done < len;) {
		ssize_t n = writing ? pwrite(fd, buffer + done, len - done, position + done) :
				      pread(fd, buffer + done, len - done, position + done);

		if (n < 0 && errno == EINVAL && may_be_direct && stop_direct_access(fd)) {
			may_be_direct = false;
			continue;
		}
		if (!n)
			errno = ENODATA;
		if (n <= 0)
			return -1;
		done += n;
	}
	return 0;
}

int read_at(int fd, void *buffer, size_t len, u64 position)
{
	return transfer(fd, buffer, len, position, false);
}

int write_at(int fd, const void *buffer, size_t len, u64 position)
{
	return transfer(fd, (u8 *)buffer, len, position, true);
}

int discard_at(int fd, u64 len, u64 position)
{
	u64 range[] = { position, len };
	int result = ioctl(fd, BLKDISCARD, range);

	if (result && errno == ENOTTY)
		result = fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, position, len);
	return result && errno != EOPNOTSUPP ? -1 : 0;
}

unsigned int logical_block_size(const struct device *device)
{
	int size;

	return ioctl(device->fd, BLKSSZGET, &size) ? UNIT : size;
}
