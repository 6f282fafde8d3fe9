/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a volume that was being converted in place when its reencryption stopped. */
#ifndef VOLUME_HOTZONE_H
#define VOLUME_HOTZONE_H

#include "reencryption.h"
#include "volume.h"

/*
 * libcryptsetup does not flush a hotzone's journal or checksums before the first copy of the
 * header marks it.  But it changes no data before the second copy does too.  So if the second
 * is sound and one commit behind, this returns its metadata, and otherwise NULL.
 */
struct json_object *metadata_before_hotzone(const struct device *header);

/* Get ready to read @state->hotzone.  The volume has its keys and its header's file. */
bool open_hotzone(struct volume *volume, const struct reencryption *state,
		  struct failure *failure);

#endif /* VOLUME_HOTZONE_H */
