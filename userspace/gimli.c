// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for Gimli-Cipher and Gimli-Hash. */
#include "../include/mystrium.h"
#include "../lib/gimli/gimli.h"
#include "memory.h"

static_assert(MYSTRIUM_GIMLI_KEY_SIZE == GIMLI_KEY_SIZE);
static_assert(MYSTRIUM_NONCE_SIZE == GIMLI_NONCE_SIZE);
static_assert(MYSTRIUM_TAG_SIZE == GIMLI_TAG_SIZE);
static_assert(MYSTRIUM_GIMLI_DIGEST_SIZE == GIMLI_DIGEST_SIZE);

struct mystrium_gimli_key {
	u8 bytes[GIMLI_KEY_SIZE];
	enum backend backend;
};

int mystrium_gimli_key_new(struct mystrium_gimli_key **key, const void *bytes, size_t len)
{
	struct mystrium_gimli_key *new;

	if (len != GIMLI_KEY_SIZE)
		return -EINVAL;
	new = secret_alloc(sizeof(*new));
	if (!new)
		return -ENOMEM;
	memcpy(new->bytes, bytes, len);
	new->backend = best_backend(GIMLI_BACKENDS);
	*key = new;
	return 0;
}

void mystrium_gimli_key_free(struct mystrium_gimli_key *key)
{
	secret_free(key, sizeof(*key));
}

static void start(struct gimli_state *state, const struct mystrium_gimli_key *key,
		  const u8 *nonce, const u8 *ad, size_t ad_len)
{
	gimli_aead_init(state, key->bytes, nonce, key->backend);
	gimli_absorb(state, ad, ad_len, key->backend);
	gimli_end_ad(state, key->backend);
}

int mystrium_gimli_encrypt(const struct mystrium_gimli_key *key, void *dst, const void *src,
			   size_t len, void *tag, const void *nonce, const void *ad, size_t ad_len)
{
	struct gimli_state state;

	if (overlap_in_part(dst, src, len))
		return -EINVAL;
	start(&state, key, nonce, ad, ad_len);
	gimli_encrypt(&state, dst, src, len, key->backend);
	gimli_final(&state, tag, GIMLI_TAG_SIZE, key->backend);
	return 0;
}

int mystrium_gimli_decrypt(const struct mystrium_gimli_key *key, void *dst, const void *src,
			   size_t len, const void *tag, const void *nonce, const void *ad,
			   size_t ad_len)
{
	struct gimli_state state;
	int err;

	if (overlap_in_part(dst, src, len))
		return -EINVAL;
	start(&state, key, nonce, ad, ad_len);
	gimli_decrypt(&state, dst, src, len, key->backend);
	err = gimli_verify(&state, tag, key->backend);
	if (err && len)
		memzero_explicit(dst, len);
	return err;
}

void mystrium_gimli_hash(void *digest, const void *src, size_t len)
{
	enum backend backend = best_backend(GIMLI_BACKENDS);
	struct gimli_state state;

	gimli_hash_init(&state, 0);
	gimli_absorb(&state, src, len, backend);
	gimli_final(&state, digest, GIMLI_DIGEST_SIZE, backend);
}
