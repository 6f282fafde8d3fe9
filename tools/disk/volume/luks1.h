/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VOLUME_LUKS1_H
#define VOLUME_LUKS1_H

#include "cipher_spec.h"
#include "hooks.h"

struct luks1_search {
	const char *path;	/* of the header */
	struct cipher_spec cipher;
	int key_slot;		/* or CRYPT_ANY_SLOT */
	struct crypt_device *cd;
	const struct unlock_hooks *hooks;
};

/* Fill @key from a keyslot that @passphrase opens.  Returns 1, 0 if there is none, or -1. */
int luks1_find_key(const struct luks1_search *search, const struct secret *passphrase,
		   struct secret *key, struct failure *failure);

#endif /* VOLUME_LUKS1_H */
