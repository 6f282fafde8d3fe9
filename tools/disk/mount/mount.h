/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of mystrium-mount share.  Any error before it serves ends the program. */
#ifndef MOUNT_H
#define MOUNT_H

#include "../serve/serve.h"

struct fuse_session;

/* ending.c */
/* A signal ends @session.  If it @is_writable, that waits until nothing has the file open. */
void watch_signals(struct fuse_session *session, bool is_writable);
void stop_watching_signals(void);

/* Returns false once the end is decided. */
bool count_open(void);
void count_close(void);

/* file.c */
struct plain_file {
	const struct volume *volume;
	u64 size;
	bool writable;
};

struct fuse_session *mount_file(struct plain_file *file, const char *path);

/* Until it is unmounted or a signal ends it.  Returns whether all went well. */
bool serve(struct fuse_session *session);

/* advice.c: print the commands that use the file, and those that undo it all. */
void advise(const struct plain_file *file, const char *path);

#endif /* MOUNT_H */
