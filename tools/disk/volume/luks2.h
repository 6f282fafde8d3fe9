/* SPDX-License-Identifier: GPL-2.0-or-later */
/* LUKS2 keyslots, which libcryptsetup opens. */
#ifndef VOLUME_LUKS2_H
#define VOLUME_LUKS2_H

#include "luks2_json.h"
#include "secret.h"

struct luks2_search {
	const char *path;	/* of the header */
	struct crypt_device *cd;
	json_object *metadata;
	u32 keyslots;		/* a bit for each one to try; they hold the same key */
};

/* Fill @key from a keyslot that @passphrase opens.  Returns 1, 0 if there is none, or -1. */
int luks2_find_key(const struct luks2_search *search, const struct secret *passphrase,
		   struct secret *key, struct failure *failure);

#endif /* VOLUME_LUKS2_H */
