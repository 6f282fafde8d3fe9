/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a header or a user's settings to a volume's layout and key. */
#ifndef VOLUME_UNLOCK_H
#define VOLUME_UNLOCK_H

#include "hooks.h"
#include "volume.h"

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

/* @volume is zero but for its open device.  This sets libcryptsetup's global log. */
bool unlock_volume(struct volume *volume, const struct volume_spec *spec,
		   const struct unlock_hooks *hooks, struct failure *failure);

#endif /* VOLUME_UNLOCK_H */
