/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of mystrium-rescue share.  Any error ends the program, with a message. */
#ifndef RESCUE_H
#define RESCUE_H

#include "../volume/plausibility.h"
#include "../volume/unlock.h"

enum status {
	STATUS_FAILED = 1,
	STATUS_WRONG_KEY = 2,
	STATUS_INCOMPLETE = 3,	/* the output has all that could be read */
};

struct options {
	struct volume_spec spec;
	const char *output;
	bool force, skip_unreadable, accept_noise;
};

/* options.c */
void parse_options(struct options *options, int argc, char **argv);

/* secrets.c */
struct secret new_secret(size_t len);
bool get_secret(const void *options, size_t len, struct secret *secret, struct failure *failure);

/* doubts.c */
void report_doubt(const struct judgement *judgement, const struct volume *volume,
		  const struct options *options);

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
