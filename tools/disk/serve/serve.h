/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What mystrium-mount and mystrium-open share: each unlocks a volume, and then stays to
 * serve it.  Any error before that ends the program.
 */
#ifndef SERVE_H
#define SERVE_H

#include "../cli/cli.h"

/* claim.c: before writing, refuse an image that any other program has open. */
void claim_image(const struct device *device);

/* daemon.c */
int continue_in_child(void);
void leave_terminal(int ready);

/* shutdown.c: for root, outlive what systemd kills before it unmounts file systems. */
void escape_final_kill(char *argv0);
void escape_control_group(void);

/* start.c */
/* How a program's messages speak of its options */
struct write_options {
	const char *writing;	/* "... does not work" */
	const char *to_read;	/* "... to read /dev/sda1" */
	const char *reading;	/* "look at it ... first" */
};

/* Unlock @volume, to be written if @write is given.  Returns how many bytes to serve. */
u64 start_serving(struct volume *volume, const struct options *options,
		  const struct write_options *write);

#endif /* SERVE_H */
