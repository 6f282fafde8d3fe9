// SPDX-License-Identifier: GPL-2.0-or-later
/* Each file or device is traced down through all that it lies on, with sysfs. */
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "storage.h"

#define SYSFS_SECTOR	512
#define MAX_EXTENTS	256
#define END		UINT64_MAX

/* A range of a file or a device */
struct extent {
	mode_t type;
	dev_t device;
	ino_t inode;		/* of a regular file */
	uint64_t start, end;
	bool scattered;		/* only some of the range, as a file system or a mapping chooses */
};

struct trace {
	struct extent extents[MAX_EXTENTS];
	size_t count;
};

static void add(struct trace *trace, struct extent extent)
{
	if (trace->count < MAX_EXTENTS)
		trace->extents[trace->count++] = extent;
}

static void add_somewhere_on(struct trace *trace, dev_t device)
{
	add(trace, (struct extent){ S_IFBLK, device, 0, 0, END, true });
}

/* Add @inner as a range of @outer, of which its device is @size bytes from @offset. */
static void add_within(struct trace *trace, const struct extent *inner, struct extent outer,
		       uint64_t offset, uint64_t size)
{
	uint64_t end = inner->end < size ? inner->end : size;

	outer.start = offset + inner->start;
	outer.end = end > END - offset ? END : offset + end;
	outer.scattered = inner->scattered;
	add(trace, outer);
}

/* Returns how many numbers the attribute has: one, or two for MAJOR:MINOR. */
static int read_numbers(const char *directory, const char *name, uint64_t numbers[2])
{
	char path[PATH_MAX];
	FILE *file;
	int count;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	file = fopen(path, "re");
	if (!file)
		return 0;
	count = fscanf(file, "%" SCNu64 ":%" SCNu64, &numbers[0], &numbers[1]);
	fclose(file);
	return count;
}

static bool trace_partition(struct trace *trace, const struct extent *extent, const char *sysfs)
{
	uint64_t start[2], size[2], disk[2];

	if (read_numbers(sysfs, "start", start) != 1 || read_numbers(sysfs, "size", size) != 1 ||
	    read_numbers(sysfs, "../dev", disk) != 2)
		return false;
	add_within(trace, extent,
		   (struct extent){ .type = S_IFBLK, .device = makedev(disk[0], disk[1]) },
		   start[0] * SYSFS_SECTOR, size[0] * SYSFS_SECTOR);
	return true;
}

/* sysfs has only a path for the backing file, which may since be another file's. */
static bool trace_loop(struct trace *trace, const struct extent *extent, const char *sysfs)
{
	char path[PATH_MAX], *directory = realpath(sysfs, NULL);
	struct loop_info64 loop;
	struct extent backing;
	bool is_loop;
	int fd;

	/* Without sysfs, the usual numbering is the best guess. */
	if (directory)
		snprintf(path, sizeof(path), "/dev/%s", basename(directory));
	else
		snprintf(path, sizeof(path), "/dev/loop%u", minor(extent->device));
	free(directory);
	if (major(extent->device) != LOOP_MAJOR)
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_loop = !ioctl(fd, LOOP_GET_STATUS64, &loop);
	close(fd);
	if (!is_loop)
		return false;

	if (loop.lo_rdevice)
		backing = (struct extent){ .type = S_IFBLK, .device = loop.lo_rdevice };
	else
		backing = (struct extent){ .type = S_IFREG, .device = loop.lo_device,
					   .inode = loop.lo_inode };
	add_within(trace, extent, backing, loop.lo_offset, loop.lo_sizelimit ?: END);
	return true;
}

/* The devices below a device-mapper or RAID device */
static void trace_members(struct trace *trace, const char *sysfs)
{
	char pattern[PATH_MAX];
	uint64_t member[2];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/slaves/*", sysfs);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (read_numbers(found.gl_pathv[i], "dev", member) == 2)
			add_somewhere_on(trace, makedev(member[0], member[1]));
	globfree(&found);
}

static void trace_below(struct trace *trace, const struct extent *extent)
{
	char sysfs[64];

	if (S_ISREG(extent->type))
		add_somewhere_on(trace, extent->device);
	if (!S_ISBLK(extent->type))
		return;
	snprintf(sysfs, sizeof(sysfs), "/sys/dev/block/%u:%u",
		 major(extent->device), minor(extent->device));
	if (!trace_partition(trace, extent, sysfs) && !trace_loop(trace, extent, sysfs))
		trace_members(trace, sysfs);
}

/* Pipes and sockets store nothing, and leave no trace. */
static void trace_file(struct trace *trace, const struct stat *file, uint64_t start, uint64_t end)
{
	mode_t type = file->st_mode & S_IFMT;

	trace->count = 0;
	if (S_ISREG(type))
		add(trace, (struct extent){ type, file->st_dev, file->st_ino, start, end, false });
	else if (S_ISBLK(type) || S_ISCHR(type))
		add(trace, (struct extent){ type, file->st_rdev, 0, start, end, false });
	else if (S_ISDIR(type))
		add_somewhere_on(trace, file->st_dev);
	for (size_t i = 0; i < trace->count; i++)
		trace_below(trace, &trace->extents[i]);
}

static bool extents_overlap(const struct extent *a, const struct extent *b)
{
	return a->type == b->type && a->device == b->device && a->inode == b->inode &&
	       a->start < b->end && b->start < a->end && !(a->scattered && b->scattered);
}

bool storage_overlaps(const struct stat *a, uint64_t start, uint64_t end, const struct stat *b)
{
	struct trace first, second;

	trace_file(&first, a, start, end);
	trace_file(&second, b, 0, END);
	for (size_t i = 0; i < first.count; i++)
		for (size_t j = 0; j < second.count; j++)
			if (extents_overlap(&first.extents[i], &second.extents[j]))
				return true;
	return false;
}
