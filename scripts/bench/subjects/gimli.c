// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/gimli/gimli.h"
#include "../harness/harness.h"

static u8 key[GIMLI_KEY_SIZE];
static enum backend wanted;

static void setkey(const u8 *raw, enum backend backend)
{
	memcpy(key, raw, sizeof(key));
	wanted = backend;
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct gimli_state state;

	gimli_aead_init(&state, key, iv, wanted);
	gimli_end_ad(&state, wanted);
	gimli_encrypt(&state, dst, src, len, wanted);
	gimli_final(&state, dst + len, GIMLI_TAG_SIZE, wanted);
}

/* The work is the same whether or not the tag is right. */
static void decrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct gimli_state state;

	gimli_aead_init(&state, key, iv, wanted);
	gimli_end_ad(&state, wanted);
	gimli_decrypt(&state, dst, src, len, wanted);
	gimli_verify(&state, src + len, wanted);
}

static void hash(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct gimli_state state;

	(void)iv;
	gimli_hash_init(&state, 0);
	gimli_absorb(&state, src, len, wanted);
	gimli_final(&state, dst, GIMLI_DIGEST_SIZE, wanted);
}

static const struct subject subjects[] = {
	SUBJECTS(GIMLI_BACKENDS, "gimli", "encrypt", setkey, encrypt)
	SUBJECTS(GIMLI_BACKENDS, "gimli", "decrypt", setkey, decrypt)
	SUBJECTS(GIMLI_BACKENDS, "gimli-256", "hash", setkey, hash)
};
ADD_SUBJECTS(subjects);
