/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of mystrium-mount share.  Any error before it serves ends the program. */
#ifndef MOUNT_H
#define MOUNT_H

#include "../cli/cli.h"

/* claim.c: refuse a device that others use in a way that would clash, and keep them off it. */
void claim_device(const struct device *device, bool writable);

/* file.c */
struct plain_file {
	const struct volume *volume;
	u64 size;
	bool writable;
};

struct fuse_session *mount_file(struct plain_file *file, const char *path);

/* Until it is unmounted or a signal comes.  Returns whether all went well. */
bool serve(struct fuse_session *session);

/* advice.c: print the commands that use the file, and those that undo it all. */
void advise(const struct plain_file *file, const char *path);

#endif /* MOUNT_H */
