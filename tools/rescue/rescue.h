/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of mystrium-rescue share.  Any error ends the program, with a message. */
#ifndef RESCUE_H
#define RESCUE_H

#include "../../lib/mystrium.h"

/* Offsets and tweaks count in these, whatever a volume's own sector size is. */
#define UNIT		512
#define MAX_SECTOR_SIZE	4096

enum status {
	STATUS_FAILED = 1,
	STATUS_WRONG_KEY = 2,
	STATUS_INCOMPLETE = 3,	/* the output has all that could be read */
};

struct options {
	const char *device, *output;
	const char *header, *key_file, *volume_key_file;
	bool force, skip_unreadable;

	/* For a plain volume, which @cipher announces */
	const char *cipher, *hash;
	u64 offset, skip, sector_size, key_bits;
	bool iv_large_sectors;
};

/* Where a volume's sectors are and how to decrypt them: Documentation/format.md */
struct volume {
	u64 offset;		/* of the first sector, in bytes */
	u64 size;		/* in bytes, or 0 for all the rest of the device */
	u64 iv_offset;
	unsigned int sector_size;
	bool iv_large_sectors;
	bool iv_64_bits;
	struct mystrium_key key;
};

/* A passphrase or a key, in libcryptsetup's locked memory */
struct secret {
	char *data;
	size_t len;
};

/* options.c */
void parse_options(struct options *options, int argc, char **argv);

/* secrets.c; crypt_safe_free() wipes and frees a secret's data */
struct secret new_secret(size_t len);
struct secret read_secret(const char *path, size_t len);
struct secret get_passphrase(const struct options *options);

/* unlock.c */
void unlock_volume(struct volume *volume, const struct options *options);

/* sectors.c; @position is in bytes from the volume's start */
void decrypt_sectors(const struct volume *volume, u8 *data, size_t len, u64 position);

/*
 * luks1.c: find the key of the LUKS1 header in @path, trying each keyslot until
 * @is_right accepts one.  @volume only says how tweaks are formed.
 */
bool luks1_find_key(const char *path, const struct volume *volume,
		    const struct secret *passphrase, struct secret *key,
		    bool (*is_right)(void *context, const struct secret *key),
		    void *context);

/* files.c */
struct file {
	const char *name;
	int fd;
	u64 size;	/* of a source; for an output, how much was written */
};

struct file open_source(const char *path);
int read_at(int fd, void *buffer, size_t len, u64 position);
bool starts_as_luks(const struct file *source);
void check_output(const struct options *options);
struct file open_output(const struct options *options, u64 size);
void write_output(struct file *output, const u8 *data, size_t len);
void close_output(struct file *output);

#endif /* RESCUE_H */
