// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/mysterion/mysterion.h"
#include "../harness/harness.h"

static struct mysterion_ecb_key key;

static void setkey_generic(const u8 *raw)
{
	mysterion_ecb_setkey(&key, raw, MYSTERION_KEY_SIZE, false);
}

#if MYSTERION_HAVE_SIMD
static void setkey_simd(const u8 *raw)
{
	mysterion_ecb_setkey(&key, raw, MYSTERION_KEY_SIZE, true);
}
#endif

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
	{ "mysterion-generic", "encrypt", NULL, setkey_generic, encrypt_singly },
	{ "mysterion-generic", "decrypt", NULL, setkey_generic, decrypt_singly },
	{ "ecb-mysterion-generic", "encrypt", NULL, setkey_generic, encrypt_ecb },
	{ "ecb-mysterion-generic", "decrypt", NULL, setkey_generic, decrypt_ecb },
#if MYSTERION_HAVE_SIMD
	{ "ecb-mysterion-" SIMD_NAME, "encrypt", simd_available, setkey_simd, encrypt_ecb },
	{ "ecb-mysterion-" SIMD_NAME, "decrypt", simd_available, setkey_simd, decrypt_ecb },
#endif
};
ADD_SUBJECTS(subjects);
