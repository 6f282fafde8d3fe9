// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/gimli/gimli.h"
#include "../harness/harness.h"

static u8 key[GIMLI_KEY_SIZE];
static bool use_simd;

static void setkey_simd(const u8 *raw)
{
	memcpy(key, raw, sizeof(key));
	use_simd = true;
}

static void setkey_generic(const u8 *raw)
{
	memcpy(key, raw, sizeof(key));
	use_simd = false;
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct gimli_state state;

	gimli_aead_init(&state, key, iv, use_simd);
	gimli_end_ad(&state, use_simd);
	gimli_encrypt(&state, dst, src, len, use_simd);
	gimli_final(&state, dst + len, GIMLI_TAG_SIZE, use_simd);
}

/* The work is the same whether or not the tag is right. */
static void decrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct gimli_state state;

	gimli_aead_init(&state, key, iv, use_simd);
	gimli_end_ad(&state, use_simd);
	gimli_decrypt(&state, dst, src, len, use_simd);
	gimli_verify(&state, src + len, use_simd);
}

static void hash(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct gimli_state state;

	(void)iv;
	gimli_hash_init(&state, 0);
	gimli_absorb(&state, src, len, use_simd);
	gimli_final(&state, dst, GIMLI_DIGEST_SIZE, use_simd);
}

static const struct subject subjects[] = {
	{ "gimli-" SIMD_NAME, "encrypt", simd_available, setkey_simd, encrypt },
	{ "gimli-" SIMD_NAME, "decrypt", simd_available, setkey_simd, decrypt },
	{ "gimli-generic", "encrypt", NULL, setkey_generic, encrypt },
	{ "gimli-generic", "decrypt", NULL, setkey_generic, decrypt },
	{ "gimli-256-" SIMD_NAME, "hash", simd_available, setkey_simd, hash },
	{ "gimli-256-generic", "hash", NULL, setkey_generic, hash },
};
ADD_SUBJECTS(subjects);
