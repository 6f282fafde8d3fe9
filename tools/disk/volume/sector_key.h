/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One of a volume's keys, whichever cipher it is for. */
#ifndef VOLUME_SECTOR_KEY_H
#define VOLUME_SECTOR_KEY_H

#include "adiantum.h"
#include "aes.h"
#include "cipher_spec.h"

union sector_key {
	struct mystrium_key *mystrium;
	struct mystrium_mysterion_xts_key *mysterion;
	struct mystrium_sanse_key *sanse;
	struct mystrium_gimli_key *gimli;
	struct aes_key *aes;
	struct adiantum_key *adiantum;
};

/* What dm-crypt authenticates beside a sector: its position, and the IV that encrypts it */
struct sector_header {
	u8 position[8];
	u8 iv[MAX_IV_SIZE];
};

/* Returns 0 or a negative errno value. */
int sector_key_new(enum cipher cipher, union sector_key *key, const void *bytes, size_t len);

/* Wipes it.  It may be empty. */
void sector_key_free(enum cipher cipher, union sector_key *key);

/* In place.  Only a cipher that authenticates reads @tag. */
bool decrypt_sector(enum cipher cipher, union sector_key key, u8 *data, size_t len,
		    const struct sector_header *header, const u8 *tag);

/* For the ciphers that do not authenticate */
bool encrypt_sector(enum cipher cipher, union sector_key key, u8 *data, size_t len, const u8 *iv);

#endif /* VOLUME_SECTOR_KEY_H */
