/* SPDX-License-Identifier: GPL-2.0-or-later */
/* AES as OpenSSL has it, for the volumes that a conversion starts from or ends at. */
#ifndef VOLUME_AES_H
#define VOLUME_AES_H

#include "../../../port/base.h"

#define AES_BLOCK 16

/* With ESSIV, an IV is first encrypted under the key's SHA-256. */
enum aes_mode { AES_ECB, AES_XTS, AES_CBC, AES_CBC_ESSIV };

struct aes_key;

/* Returns 0 or a negative errno value. */
int aes_key_new(struct aes_key **key, enum aes_mode mode, const u8 *bytes, size_t len);

/* Wipes it.  It may be NULL. */
void aes_key_free(struct aes_key *key);

/* Whole blocks, in place, from any thread.  ECB takes no @iv. */
bool aes_crypt(struct aes_key *key, u8 *data, size_t len, const u8 *iv, bool enc);

#endif /* VOLUME_AES_H */
