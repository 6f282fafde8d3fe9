/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VOLUME_PLAIN_KEY_H
#define VOLUME_PLAIN_KEY_H

#include "../../../port/base.h"
#include "secret.h"

/* Whether @hash is the name that means no hashing.  "plain:LENGTH" is not: it never pads. */
bool is_no_hash(const char *hash);

/* Fill @key as `cryptsetup open --type plain --hash @hash` does. */
bool derive_plain_key(const char *hash, const struct secret *passphrase, struct secret *key);

#endif /* VOLUME_PLAIN_KEY_H */
