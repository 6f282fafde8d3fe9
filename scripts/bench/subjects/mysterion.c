// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/mysterion/mysterion.h"
#include "../harness/harness.h"

static struct mysterion_ecb_key key;

static void setkey(const u8 *raw, enum backend backend)
{
	mysterion_ecb_setkey(&key, raw, MYSTERION_KEY_SIZE, backend);
}

static void encrypt_singly(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	(void)iv;
	for (size_t i = 0; i < len; i += MYSTERION_BLOCK_SIZE)
		mysterion_encrypt(&key.single, dst + i, src + i);
}

static void decrypt_singly(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	(void)iv;
	for (size_t i = 0; i < len; i += MYSTERION_BLOCK_SIZE)
		mysterion_decrypt(&key.single, dst + i, src + i);
}

static void encrypt_ecb(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	(void)iv;
	mysterion_ecb_crypt(&key, dst, src, len / MYSTERION_BLOCK_SIZE, true);
}

static void decrypt_ecb(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	(void)iv;
	mysterion_ecb_crypt(&key, dst, src, len / MYSTERION_BLOCK_SIZE, false);
}

static const struct subject subjects[] = {
	SUBJECTS(NO_BACKENDS, "mysterion", "encrypt", setkey, encrypt_singly)
	SUBJECTS(NO_BACKENDS, "mysterion", "decrypt", setkey, decrypt_singly)
	SUBJECTS(MYSTERION_BACKENDS, "ecb-mysterion", "encrypt", setkey, encrypt_ecb)
	SUBJECTS(MYSTERION_BACKENDS, "ecb-mysterion", "decrypt", setkey, decrypt_ecb)
};
ADD_SUBJECTS(subjects);
