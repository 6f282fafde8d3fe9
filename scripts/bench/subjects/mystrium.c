// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/mystrium/mystrium.h"
#include "../harness/harness.h"

static struct mystrium_key key;

static void setkey_simd(const u8 *raw)
{
	mystrium_setkey(&key, raw, BENCH_KEY_SIZE, true);
}

static void setkey_generic(const u8 *raw)
{
	mystrium_setkey(&key, raw, BENCH_KEY_SIZE, false);
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	mystrium_encrypt(&key, dst, src, len, iv, MYSTRIUM_IV_SIZE);
}

static void decrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	mystrium_decrypt(&key, dst, src, len, iv, MYSTRIUM_IV_SIZE);
}

static const struct subject subjects[] = {
	{ "mystrium-" SIMD_NAME, "encrypt", simd_available, setkey_simd, encrypt },
	{ "mystrium-" SIMD_NAME, "decrypt", simd_available, setkey_simd, decrypt },
	{ "mystrium-" SIMD_NAME, "encrypt-in-place", simd_available, setkey_simd, encrypt },
	{ "mystrium-" SIMD_NAME, "decrypt-in-place", simd_available, setkey_simd, decrypt },
	{ "mystrium-generic", "encrypt", NULL, setkey_generic, encrypt },
	{ "mystrium-generic", "decrypt", NULL, setkey_generic, decrypt },
};
ADD_SUBJECTS(subjects);
