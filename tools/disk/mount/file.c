// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A FUSE file system whose root is its one file.
 *
 * checkpatch-ignore: STATIC_CONST_CHAR_ARRAY (libfuse takes no const arguments)
 */
#define FUSE_USE_VERSION 31

#include <err.h>
#include <fuse_lowlevel.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "mount.h"

#define OPTIONS "-ofsname=mystrium,subtype=mystrium,default_permissions,noexec"
#define CACHE_SECONDS 86400	/* the attributes never change */

/* A write of part of a sector changes all of it, so it excludes readers and other writers. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static time_t mounted_at;

static void get_attributes(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	const struct plain_file *file = fuse_req_userdata(request);
	const struct stat status = {
		.st_ino = inode,
		.st_mode = S_IFREG | (file->writable ? 0600 : 0400),
		.st_nlink = 1,
		.st_uid = getuid(),
		.st_gid = getgid(),
		.st_size = file->size,
		.st_blocks = file->size / UNIT,
		.st_mtime = mounted_at,
	};

	(void)info;
	fuse_reply_attr(request, &status, CACHE_SECONDS);
}

/* As on a disk, the size is fixed.  Times are passed over, and the owner and the mode stay. */
static void set_attributes(fuse_req_t request, fuse_ino_t inode, struct stat *wanted, int which,
			   struct fuse_file_info *info)
{
	const struct plain_file *file = fuse_req_userdata(request);

	if (which & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID) ||
	    (which & FUSE_SET_ATTR_SIZE && (u64)wanted->st_size != file->size))
		fuse_reply_err(request, EPERM);
	else
		get_attributes(request, inode, info);
}

/* Without this the kernel would take an open with O_TRUNC to have emptied the file. */
static void start(void *file, struct fuse_conn_info *connection)
{
	(void)file;
	connection->want &= ~FUSE_CAP_ATOMIC_O_TRUNC;
}

static void open_file(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	(void)inode;
	if (!count_open())
		fuse_reply_err(request, ESHUTDOWN);
	else if (fuse_reply_open(request, info))
		count_close();	/* the open was interrupted, so no release will come */
}

static void release_file(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	(void)inode;
	(void)info;
	fuse_reply_err(request, 0);
	count_close();
}

/* The kernel tries each page of a failed read again by itself, so only the bad ones stay EIO. */
static void report_bad_sector(const struct volume *volume, u8 *room, size_t len, u64 position)
{
	size_t size = volume->format.sector_size;

	for (u64 sector = position / size; sector * size < position + len; sector++) {
		if (volume_read(volume, room, size, sector * size)) {
			syslog(LOG_ERR, "%s: sector %" PRIu64 ": %s", volume->device.name, sector,
			       explain_read_error(errno));
			return;
		}
	}
}

static void read_range(fuse_req_t request, fuse_ino_t inode, size_t len, off_t position,
		       struct fuse_file_info *info)
{
	const struct plain_file *file = fuse_req_userdata(request);
	u8 *data = aligned_alloc(MAX_SECTOR_SIZE, round_up(len + 1, MAX_SECTOR_SIZE));
	bool failed;

	(void)inode;
	(void)info;
	if (!data) {
		fuse_reply_err(request, ENOMEM);
		return;
	}
	len = min_t(u64, len, file->size - min_t(u64, file->size, position));
	pthread_rwlock_rdlock(&lock);
	failed = volume_read(file->volume, data, len, position);
	if (failed)
		report_bad_sector(file->volume, data, len, position);
	pthread_rwlock_unlock(&lock);

	/* A short answer would mean the end of the file. */
	if (failed)
		fuse_reply_err(request, EIO);
	else
		fuse_reply_buf(request, (const char *)data, len);
	free(data);
}

static void write_range(fuse_req_t request, fuse_ino_t inode, const char *data, size_t len,
			off_t position, struct fuse_file_info *info)
{
	const struct plain_file *file = fuse_req_userdata(request);
	int error = 0;

	(void)inode;
	(void)info;
	if (!file->writable || (u64)position >= file->size) {
		fuse_reply_err(request, file->writable ? ENOSPC : EROFS);
		return;
	}
	len = min_t(u64, len, file->size - position);
	pthread_rwlock_wrlock(&lock);
	if (volume_write(file->volume, data, len, position))
		error = errno == ENOSPC ? ENOSPC : EIO;
	pthread_rwlock_unlock(&lock);

	if (error)
		fuse_reply_err(request, error);
	else
		fuse_reply_write(request, len);
}

static void synchronize(fuse_req_t request, fuse_ino_t inode, int data_only,
			struct fuse_file_info *info)
{
	const struct plain_file *file = fuse_req_userdata(request);

	(void)inode;
	(void)data_only;
	(void)info;
	fuse_reply_err(request, file->writable && fdatasync(file->volume->device.fd) ? errno : 0);
}

struct fuse_session *mount_file(struct plain_file *file, const char *path)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = start,
		.getattr = get_attributes,
		.setattr = set_attributes,
		.open = open_file,
		.release = release_file,
		.read = read_range,
		.write = write_range,
		.fsync = synchronize,
	};
	char *words[] = { "mystrium-mount", file->writable ? OPTIONS ",rw" : OPTIONS ",ro" };
	struct fuse_args arguments = FUSE_ARGS_INIT(ARRAY_SIZE(words), words);
	struct fuse_session *session;

	mounted_at = time(NULL);
	session = fuse_session_new(&arguments, &operations, sizeof(operations), file);
	fuse_opt_free_args(&arguments);
	if (session)
		watch_signals(session, file->writable);
	if (!session || fuse_session_mount(session, path))
		errx(STATUS_FAILED, "cannot mount %s; mystrium-rescue does without FUSE", path);
	return session;
}

bool serve(struct fuse_session *session)
{
	int result = fuse_session_loop_mt(session, false);

	stop_watching_signals();
	fuse_session_unmount(session);
	fuse_session_destroy(session);
	return result >= 0;
}
