/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adiantum with AES-256, as Linux has it. */
#ifndef VOLUME_ADIANTUM_H
#define VOLUME_ADIANTUM_H

#include "../../../port/base.h"

#define ADIANTUM_KEY_SIZE	32
#define ADIANTUM_TWEAK_SIZE	32

struct adiantum_key;

/* @rounds is XChaCha's, 12 or 20.  Returns 0 or a negative errno value. */
int adiantum_key_new(struct adiantum_key **key, unsigned int rounds,
		     const u8 bytes[ADIANTUM_KEY_SIZE]);

/* Wipes it.  It may be NULL. */
void adiantum_key_free(struct adiantum_key *key);

/* In place.  @len is a multiple of 16, and not 0. */
bool adiantum_crypt(const struct adiantum_key *key, u8 *data, size_t len,
		    const u8 tweak[ADIANTUM_TWEAK_SIZE], bool enc);

#endif /* VOLUME_ADIANTUM_H */
