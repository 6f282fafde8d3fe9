/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of mystrium-rescue share.  Any error ends the program, with a message. */
#ifndef RESCUE_H
#define RESCUE_H

#include "plausibility.h"

#define ANY_KEY_SLOT (-1)

enum status {
	STATUS_FAILED = 1,
	STATUS_WRONG_KEY = 2,
	STATUS_INCOMPLETE = 3,	/* the output has all that could be read */
};

struct options {
	const char *device, *output;
	const char *header, *key_file, *volume_key_file;
	u64 keyfile_offset, keyfile_size;
	int key_slot;
	bool force, skip_unreadable, accept_noise;

	/* For a plain volume, which @cipher announces */
	const char *cipher, *hash;
	u64 offset, skip, sector_size, key_bits;
	bool iv_large_sectors;
};

/* options.c */
void parse_options(struct options *options, int argc, char **argv);

/* secrets.c */
struct secret new_secret(size_t len);
struct secret read_secret(const char *path, u64 offset, size_t len);
struct secret get_passphrase(const struct options *options, size_t len);

/* unlock.c */
void unlock_volume(struct volume *volume, const struct options *options);

/*
 * luks1.c: find the key of the LUKS1 header in @path, trying @key_slot or each one until
 * @is_right accepts its key.
 */
bool luks1_find_key(const char *path, const struct cipher_spec *cipher, int key_slot,
		    const struct secret *passphrase, struct secret *key,
		    bool (*is_right)(void *context, const struct secret *key),
		    void *context);

/* doubts.c */
void report_doubt(const struct judgement *judgement, const struct volume *volume,
		  const struct options *options);

/* files.c */
struct file {
	const char *name;
	int fd;
	u64 size;	/* of a source; for an output, how much was written */
};

struct file open_source(const char *path);
bool starts_as_luks(const struct file *source);
bool starts_as_luks1_in_reencryption(const struct file *source);
void check_standard_streams(const struct options *options);
void check_output(const struct options *options);
void check_output_lacks(const struct options *options, const struct secret *secret, u64 offset);
struct file open_output(const struct options *options, u64 size);
void write_output(struct file *output, const u8 *data, size_t len);
void close_output(struct file *output);

#endif /* RESCUE_H */
