/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The command line that mystrium-rescue, mystrium-mount and mystrium-open share.  Any
 * error ends the program, with a message.
 */
#ifndef CLI_H
#define CLI_H

#include "../volume/plausibility.h"
#include "../volume/unlock.h"

enum status {
	STATUS_FAILED = 1,
	STATUS_WRONG_KEY = 2,
	STATUS_INCOMPLETE = 3,	/* the output has all that could be read */
};

#define OWN_FLAGS 2

/* What one program adds to the options for unlocking */
struct command {
	const char *introduction;	/* of its help */
	const char *conclusion;
	const char *output_name;	/* of its second operand */
	struct {
		const char *name, *help;
	} flags[OWN_FLAGS];
};

struct options {
	struct volume_spec spec;
	const char *output;
	bool accept_noise;
	bool flags[OWN_FLAGS];
};

/* options.c */
void parse_options(struct options *options, const struct command *command, int argc, char **argv);

/* secrets.c */
struct secret new_secret(size_t len);
struct secret ask_secret(const struct volume_spec *spec, size_t len);

/* open.c */
void fill_standard_streams(void);
void open_device(struct volume *volume, const struct options *options, bool writable);
void unlock(struct volume *volume, const struct options *options, const struct unlock_hooks *hooks);

/* warnings.c */
struct findings {
	u64 size;	/* of the whole sectors that the device has */
	bool cut_off;
	enum warning warning;
};

/* Say all that can be known against the plaintext. */
struct findings examine(const struct volume *volume, const struct options *options);

#endif /* CLI_H */
