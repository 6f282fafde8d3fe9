/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which volume the user means, and how it is to be unlocked. */
#ifndef VOLUME_VOLUME_SPEC_H
#define VOLUME_VOLUME_SPEC_H

#include "../../../port/base.h"

#define ANY_KEY_SLOT (-1)

/* The members mean what cryptsetup's options of the same names do. */
struct volume_spec {
	const char *device, *header;
	const char *key_file, *volume_key_file;
	u64 keyfile_offset, keyfile_size;
	int key_slot;
	bool debug;

	/* For a plain volume, which @cipher announces */
	const char *cipher, *hash;
	u64 offset, skip, sector_size, key_bits;
	bool iv_large_sectors;
};

#endif /* VOLUME_VOLUME_SPEC_H */
