/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A passphrase or a key, in libcryptsetup's locked memory. */
#ifndef VOLUME_SECRET_H
#define VOLUME_SECRET_H

#include <libcryptsetup.h>

#include "failure.h"

struct secret {
	char *data;
	size_t len;
};

static inline bool secret_alloc(struct secret *secret, size_t len, struct failure *failure)
{
	*secret = (struct secret){ crypt_safe_alloc(len), len };
	return secret->data || fail(failure, "out of memory");
}

/* Wipes it.  It may be empty. */
static inline void secret_free(struct secret *secret)
{
	crypt_safe_free(secret->data);
	*secret = (struct secret){};
}

#endif /* VOLUME_SECRET_H */
