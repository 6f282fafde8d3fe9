// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into every program of the initramfs, since QEMU's SD card cannot report an error.
 *
 * One write to the root loses its last sector and fails. The kernel's arguments say which:
 *
 *   failing_write=first    the first one after the converter has stamped the partition
 *   failing_write=header   the one that puts LUKS2's JSON over the ext4's group descriptors
 *   card_stays_broken=1    every later one too
 *
 * The console gets "@@failed" for that write, and "@@misused" for each other program that checks,
 * mounts or writes the partition while it holds no sound ext4.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PARTITION	"/dev/mmcblk0p2"
#define FAILED		"/run/card-has-failed"
#define SECTOR		512
#define STAMP_OFFSET	1024
#define STAMP		"mystrium-convert was interrupted"
#define JSON_OFFSET	4096
#define JSON_START	"{\""

static void report(const char *event)
{
	int console = open("/dev/console", O_WRONLY | O_NOCTTY);

	dprintf(console, "\n@@%s %s\n", event, program_invocation_short_name);
	close(console);
}

static bool is_partition(const struct stat *file)
{
	struct stat partition;

	return S_ISBLK(file->st_mode) && !stat(PARTITION, &partition) &&
	       file->st_rdev == partition.st_rdev;
}

static bool sector_has(off_t offset, const char *text)
{
	int partition = open(PARTITION, O_RDONLY);
	char sector[SECTOR];
	ssize_t length = pread(partition, sector, SECTOR, offset);

	close(partition);
	return length == SECTOR && memmem(sector, SECTOR, text, strlen(text));
}

static bool is_overwritten(void)
{
	return sector_has(STAMP_OFFSET, STAMP) || sector_has(0, "LUKS\xba\xbe");
}

static bool is_chosen(const char *content, size_t length, off_t offset)
{
	if (!strcmp(getenv("failing_write") ?: "", "first"))
		return sector_has(STAMP_OFFSET, STAMP);
	return offset <= JSON_OFFSET && offset + length >= JSON_OFFSET + SECTOR &&
	       !memcmp(content + JSON_OFFSET - offset, JSON_START, strlen(JSON_START));
}

/* Return whether this write fails, having done the part of it that reaches the card. */
static bool fails(int descriptor, const void *content, size_t length, off_t offset)
{
	struct stat file;

	if (fstat(descriptor, &file) || !is_partition(&file))
		return false;
	if (!access(FAILED, F_OK)) {
		if (!strstr(program_invocation_short_name, "python") && is_overwritten())
			report("misused");
		if (!getenv("card_stays_broken"))
			return false;
	} else if (is_chosen(content, length, offset)) {
		close(creat(FAILED, 0600));
		syscall(SYS_pwrite64, descriptor, content, length - SECTOR, offset);
		report("failed");
	} else {
		return false;
	}
	errno = EIO;
	return true;
}

ssize_t write(int descriptor, const void *content, size_t length)
{
	if (fails(descriptor, content, length, lseek(descriptor, 0, SEEK_CUR)))
		return -1;
	return syscall(SYS_write, descriptor, content, length);
}

ssize_t pwrite64(int descriptor, const void *content, size_t length, off64_t offset)
{
	if (fails(descriptor, content, length, offset))
		return -1;
	return syscall(SYS_pwrite64, descriptor, content, length, offset);
}

static __attribute__((constructor)) void watch_fsck_and_mount(int count, char **arguments)
{
	struct stat file;

	if (!strstr(program_invocation_short_name, "fsck") &&
	    strcmp(program_invocation_short_name, "mount"))
		return;
	for (int i = 1; i < count; i++)
		if (!stat(arguments[i], &file) && is_partition(&file) && is_overwritten())
			report("misused");
}
