/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of mystrium-rescue share.  Any error ends the program, with a message. */
#ifndef RESCUE_H
#define RESCUE_H

#include "../cli/cli.h"

/* In options->flags */
enum { SKIP_UNREADABLE, FORCE };

/* files.c */
struct file {
	const char *name;
	int fd;
	u64 size;	/* written so far */
};

void check_standard_streams(const struct options *options);
void check_output(const struct options *options);
void check_output_lacks(const struct options *options, const struct secret *secret, u64 offset);
struct file open_output(const struct options *options, u64 size);
void write_output(struct file *output, const u8 *data, size_t len);
void close_output(struct file *output);

#endif /* RESCUE_H */
