/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device that bears mystrium-convert's stamp, which wins over any header on it. */
#ifndef VOLUME_STAMPED_H
#define VOLUME_STAMPED_H

#include "hooks.h"
#include "stamp.h"
#include "volume.h"

/* A sector that cannot be read bears none. */
struct stamp find_stamp(const struct device *device);

/* Set up a volume that is unencrypted and has a redo log, or say what would read this one. */
bool open_stamped(struct volume *volume, const struct stamp *stamp,
		  const struct unlock_hooks *hooks, struct failure *failure);

/*
 * For STAMP_VOLUME_LOG: a file in memory that has the header without the stamp, or -1.  Once that
 * has unlocked the volume, overlay_volume_log() lays the log over its data.
 */
int unstamped_header(const struct device *device, struct failure *failure);
bool overlay_volume_log(struct volume *volume, const struct stamp *stamp,
			const struct unlock_hooks *hooks, struct failure *failure);

#endif /* VOLUME_STAMPED_H */
