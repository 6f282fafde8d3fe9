// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for Chaskey. */
#include "../include/mystrium.h"
#include "../lib/chaskey/chaskey.h"
#include "memory.h"

static_assert(MYSTRIUM_CHASKEY_KEY_SIZE == CHASKEY_KEY_SIZE);
static_assert(MYSTRIUM_TAG_SIZE == CHASKEY_TAG_SIZE);

struct mystrium_chaskey_key {
	struct chaskey_key expanded;
};

int mystrium_chaskey_key_new(struct mystrium_chaskey_key **key, const void *bytes, size_t len,
			     unsigned int rounds)
{
	struct mystrium_chaskey_key *new = secret_alloc(sizeof(*new));
	int err = new ? chaskey_setkey(&new->expanded, bytes, len, rounds) : -ENOMEM;

	if (err)
		secret_free(new, sizeof(*new));
	else
		*key = new;
	return err;
}

void mystrium_chaskey_key_free(struct mystrium_chaskey_key *key)
{
	secret_free(key, sizeof(*key));
}

void mystrium_chaskey(const struct mystrium_chaskey_key *key, void *tag, const void *src,
		      size_t len)
{
	struct chaskey_state state;

	chaskey_init(&key->expanded, &state);
	if (len)
		chaskey_update(&key->expanded, &state, src, len);
	chaskey_final(&key->expanded, &state, tag);
}

int mystrium_chaskey_verify(const struct mystrium_chaskey_key *key, const void *tag,
			    const void *src, size_t len)
{
	u8 right[CHASKEY_TAG_SIZE];
	bool differs;

	mystrium_chaskey(key, right, src, len);
	differs = crypto_memneq(tag, right, sizeof(right));
	memzero_explicit(right, sizeof(right));
	return differs ? -EBADMSG : 0;
}
