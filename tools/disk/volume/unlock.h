/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a header or a user's settings to a volume's layout and key. */
#ifndef VOLUME_UNLOCK_H
#define VOLUME_UNLOCK_H

#include "hooks.h"
#include "volume.h"
#include "volume_spec.h"

/* @volume is zero but for its open device.  This sets libcryptsetup's global log. */
bool unlock_volume(struct volume *volume, const struct volume_spec *spec,
		   const struct unlock_hooks *hooks, struct failure *failure);

#endif /* VOLUME_UNLOCK_H */
