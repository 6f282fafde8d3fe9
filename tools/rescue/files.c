// SPDX-License-Identifier: GPL-2.0-only
/* The source, which is never written, and the output, which is never a surprise. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rescue.h"

static u64 size_of(int fd, const char *path)
{
	off_t size = lseek(fd, 0, SEEK_END);

	if (size < 0 || lseek(fd, 0, SEEK_SET))
		err(STATUS_FAILED, "%s", path);
	return size;
}

struct file open_source(const char *path)
{
	struct file source = { .name = path };
	struct stat status;

	if (stat(path, &status))
		err(STATUS_FAILED, "%s", path);
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		errx(STATUS_FAILED, "%s: neither a file nor a block device", path);

	/* Through the page cache, one bad sector would take its neighbours with it. */
	source.fd = open(path, O_RDONLY | O_CLOEXEC | (S_ISBLK(status.st_mode) ? O_DIRECT : 0));
	if (source.fd < 0)
		err(STATUS_FAILED, "%s", path);
	source.size = size_of(source.fd, path);
	return source;
}

/* A disk with large sectors refuses direct reads of smaller ones. */
static bool stop_direct_reads(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags & O_DIRECT && !fcntl(fd, F_SETFL, flags & ~O_DIRECT);
}

/* Read all of @len, or return -1 with errno set. */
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

bool starts_as_luks(const struct file *source)
{
	u8 start[MAX_SECTOR_SIZE] __aligned(MAX_SECTOR_SIZE);
	static const char magic[] = "LUKS\xba\xbe";

	return !read_at(source->fd, start, sizeof(start), 0) &&
	       !memcmp(start, magic, strlen(magic));
}

/* As stat(), but a loop device counts as the file behind it. */
static int stat_storage(const char *path, struct stat *status)
{
	struct loop_info64 loop;
	int fd;

	if (stat(path, status))
		return -1;
	fd = S_ISBLK(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return 0;
	if (!ioctl(fd, LOOP_GET_STATUS64, &loop)) {
		status->st_dev = loop.lo_device;
		status->st_ino = loop.lo_inode;
	}
	return close(fd);
}

static bool is_same_storage(const struct stat *a, const char *path)
{
	struct stat b;

	if (!path || stat_storage(path, &b))
		return false;
	return (a->st_dev == b.st_dev && a->st_ino == b.st_ino) ||
	       (S_ISBLK(a->st_mode) && S_ISBLK(b.st_mode) && a->st_rdev == b.st_rdev);
}

static bool is_stdout(const struct options *options)
{
	return !strcmp(options->output, "-");
}

/* A pipe or a character device holds nothing that could be overwritten. */
static bool holds_data(const struct stat *status)
{
	return !S_ISFIFO(status->st_mode) && !S_ISCHR(status->st_mode);
}

/* Find what is wrong with OUTPUT before the user types a passphrase. */
void check_output(const struct options *options)
{
	const char *const inputs[] = {
		options->device, options->header, options->key_file, options->volume_key_file,
	};
	struct stat status;

	if (is_stdout(options) && isatty(STDOUT_FILENO))
		errx(STATUS_FAILED, "standard output is a terminal; redirect it");
	if (is_stdout(options) ? fstat(STDOUT_FILENO, &status) :
				 stat_storage(options->output, &status))
		return;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		if (holds_data(&status) && is_same_storage(&status, inputs[i]))
			errx(STATUS_FAILED, "the output would overwrite %s", inputs[i]);
	if (!is_stdout(options) && holds_data(&status) && !options->force)
		errx(STATUS_FAILED, "%s exists; --force overwrites it", options->output);
}

struct file open_output(const struct options *options, u64 size)
{
	struct file output = { .name = options->output };
	int flags = O_CREAT | (options->force ? O_TRUNC : O_EXCL);
	struct stat status;
	bool is_disk = false;

	if (is_stdout(options))
		return (struct file){ .name = "standard output", .fd = STDOUT_FILENO };

	if (!stat(output.name, &status)) {
		is_disk = S_ISBLK(status.st_mode) && options->force;
		/* On a disk, O_EXCL alone fails if it is mounted or otherwise in use. */
		if (is_disk || !holds_data(&status))
			flags = is_disk ? O_EXCL : 0;
	}
	/* Claim the source for good, so that a disk that it is part of counts as in use. */
	if (is_disk)
		open(options->device, O_RDONLY | O_CLOEXEC | O_EXCL);
	output.fd = open(output.name, O_WRONLY | O_CLOEXEC | flags, 0600);
	if (output.fd < 0)
		err(STATUS_FAILED, "%s", output.name);
	/* A file that was there keeps its mode otherwise.  FAT and the like have none to set. */
	if (!fstat(output.fd, &status) && S_ISREG(status.st_mode))
		fchmod(output.fd, 0600);
	if (is_disk && size_of(output.fd, output.name) < size)
		errx(STATUS_FAILED, "%s is too small for the volume's %" PRIu64 " bytes",
		     output.name, size);
	return output;
}

void write_output(struct file *output, const u8 *data, size_t len)
{
	for (ssize_t n; len; data += n, len -= n, output->size += n) {
		n = write(output->fd, data, len);
		if (n < 0)
			err(STATUS_FAILED, "%s: writing stopped after %" PRIu64 " bytes",
			    output->name, output->size);
	}
}

void close_output(struct file *output)
{
	/* A full disk may show only now.  EINVAL is from a pipe or the like. */
	if ((fsync(output->fd) && errno != EINVAL) || close(output->fd))
		err(STATUS_FAILED, "%s: the output may be incomplete", output->name);
}
