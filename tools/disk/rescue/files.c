// SPDX-License-Identifier: GPL-2.0-or-later
/* The output, which is never a surprise and never an input. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "rescue.h"
#include "storage.h"

/* cryptsetup's largest key file; a shorter secret would be found by chance. */
#define SEARCHED_SIZE		(8 << 20)
#define MIN_SEARCHED_SECRET	6

static u64 size_of(int fd, const char *path)
{
	off_t size = lseek(fd, 0, SEEK_END);

	if (size < 0 || lseek(fd, 0, SEEK_SET))
		err(STATUS_FAILED, "%s", path);
	return size;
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

/* The name of an input that writing to @target could change, or NULL */
static const char *input_within(const struct options *options, const struct stat *target)
{
	const struct volume_spec *spec = &options->spec;
	const char *secret = spec->volume_key_file ?: spec->key_file ?: "-";
	u64 key_start = spec->keyfile_offset;
	u64 key_end = spec->keyfile_size ? key_start + spec->keyfile_size : UINT64_MAX;
	struct stat input;

	if (!stat(spec->device, &input) &&
	    storage_overlaps(&input, spec->offset * UNIT, UINT64_MAX, target))
		return spec->device;
	if (spec->header && !stat(spec->header, &input) &&
	    storage_overlaps(&input, 0, UINT64_MAX, target))
		return spec->header;

	/* Standard input may have been read from already, and a plain volume ignores the size. */
	if (!strcmp(secret, "-"))
		return !fstat(STDIN_FILENO, &input) &&
		       storage_overlaps(&input, 0, UINT64_MAX, target) ? "standard input" : NULL;
	if (spec->cipher)
		key_end = key_start + MAX_KEY_COUNT * MAX_KEY_SIZE;
	if (!stat(secret, &input) && storage_overlaps(&input, key_start, key_end, target))
		return secret;
	return NULL;
}

/* Keep messages out of the inputs and the output. */
void check_standard_streams(const struct options *options)
{
	struct stat status;

	fill_standard_streams();
	/* There is nowhere to say why. */
	if (!fstat(STDERR_FILENO, &status) && holds_data(&status) && input_within(options, &status))
		exit(STATUS_FAILED);
}

static int stat_directory_of(const char *path, struct stat *status)
{
	return stat(dirname(strdupa(path)), status);
}

/* Find what is wrong with OUTPUT before the user types a passphrase. */
void check_output(const struct options *options)
{
	struct stat status;
	const char *input;
	bool exists;

	if (is_stdout(options) && isatty(STDOUT_FILENO))
		errx(STATUS_FAILED, "standard output is a terminal; redirect it");
	exists = !(is_stdout(options) ? fstat(STDOUT_FILENO, &status) :
					stat(options->output, &status));
	if (!exists && stat_directory_of(options->output, &status))
		err(STATUS_FAILED, "%s", options->output);

	input = input_within(options, &status);
	if (input)
		errx(STATUS_FAILED, "the output would overwrite %s: give another OUTPUT", input);
	if (exists && !is_stdout(options) && holds_data(&status) && !options->flags[FORCE])
		errx(STATUS_FAILED, "%s exists; --force overwrites it", options->output);
}

static bool has_near_start(int fd, const struct secret *secret)
{
	struct secret start = new_secret(SEARCHED_SIZE);
	ssize_t len = pread(fd, start.data, start.len, 0);
	bool found = len > 0 && memmem(start.data, len, secret->data, secret->len);

	secret_free(&start);
	return found;
}

/*
 * A pipe hides which file a key came from, but that file still has the key: at
 * @offset, or wherever a program before the pipe cut it out.
 */
void check_output_lacks(const struct options *options, const struct secret *secret, u64 offset)
{
	const struct volume_spec *spec = &options->spec;
	const char *path = is_stdout(options) ? "/dev/stdout" : options->output;
	const char *source = spec->volume_key_file ?: spec->key_file ?: "-";
	struct secret stored;
	struct stat status;
	int fd;

	if (strcmp(source, "-") ? stat(source, &status) : fstat(STDIN_FILENO, &status))
		return;
	if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))
		return;
	if (!secret->len || stat(path, &status) || !holds_data(&status))
		return;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return;
	stored = new_secret(secret->len);
	if ((!read_at(fd, stored.data, stored.len, offset) &&
	     !crypto_memneq((u8 *)stored.data, (u8 *)secret->data, stored.len)) ||
	    (secret->len >= MIN_SEARCHED_SECRET && has_near_start(fd, secret)))
		errx(STATUS_FAILED, "the output would overwrite a file that holds the key, %s: %s",
		     options->output, "give another OUTPUT");
	secret_free(&stored);
	close(fd);
}

/* Only a warning, because a file system that compresses may hold more than it says. */
static void warn_if_no_room(const struct file *output, u64 size)
{
	struct statvfs space;

	if (!fstatvfs(output->fd, &space) && space.f_blocks &&
	    (u64)space.f_bfree * space.f_frsize < size)
		warnx("%s: there seems to be no room for the volume's %" PRIu64 " bytes",
		      output->name, size);
}

struct file open_output(const struct options *options, u64 size)
{
	struct file output = { .name = options->output };
	int flags = O_CREAT | (options->flags[FORCE] ? O_TRUNC : O_EXCL);
	struct stat status;
	bool is_disk = false;

	if (is_stdout(options))
		return (struct file){ .name = "standard output", .fd = STDOUT_FILENO };

	if (!stat(output.name, &status)) {
		is_disk = S_ISBLK(status.st_mode) && options->flags[FORCE];
		/* On a disk, O_EXCL alone fails if it is mounted or otherwise in use. */
		if (is_disk || !holds_data(&status))
			flags = is_disk ? O_EXCL : 0;
	}
	/* Claim the source for good, so that a disk that it is part of counts as in use. */
	if (is_disk)
		open(options->spec.device, O_RDONLY | O_CLOEXEC | O_EXCL);
	output.fd = open(output.name, O_WRONLY | O_CLOEXEC | flags, 0600);
	if (output.fd < 0)
		err(STATUS_FAILED, "%s", output.name);
	/* A file that was there keeps its mode otherwise.  FAT and the like have none to set. */
	if (!fstat(output.fd, &status) && S_ISREG(status.st_mode)) {
		fchmod(output.fd, 0600);
		warn_if_no_room(&output, size);
	}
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
