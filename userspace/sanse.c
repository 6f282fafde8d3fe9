// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for Xymmer-SANSE. */
#include "../include/mystrium.h"
#include "../lib/sanse/sanse.h"
#include "memory.h"

static_assert(MYSTRIUM_NONCE_SIZE == SANSE_NONCE_SIZE);
static_assert(MYSTRIUM_TAG_SIZE == SANSE_TAG_SIZE);

struct mystrium_sanse_key {
	struct sanse_key sanse;
};

int mystrium_sanse_key_new(struct mystrium_sanse_key **key, const void *bytes, size_t len)
{
	struct mystrium_sanse_key *new = secret_alloc(sizeof(*new));
	int err = new ? sanse_setkey(&new->sanse, bytes, len, best_backend(XYMMER_BACKENDS)) :
			-ENOMEM;

	if (err)
		secret_free(new, sizeof(*new));
	else
		*key = new;
	return err;
}

void mystrium_sanse_key_free(struct mystrium_sanse_key *key)
{
	secret_free(key, sizeof(*key));
}

int mystrium_sanse_encrypt(const struct mystrium_sanse_key *key, void *dst, const void *src,
			   size_t len, void *tag, const void *nonce, const void *ad, size_t ad_len)
{
	if (overlap_in_part(dst, src, len))
		return -EINVAL;
	sanse_encrypt(&key->sanse, &(struct sanse_header){ nonce, ad, ad_len }, dst, src, len, tag);
	return 0;
}

int mystrium_sanse_decrypt(const struct mystrium_sanse_key *key, void *dst, const void *src,
			   size_t len, const void *tag, const void *nonce, const void *ad,
			   size_t ad_len)
{
	int err;

	if (overlap_in_part(dst, src, len))
		return -EINVAL;
	err = sanse_decrypt(&key->sanse, &(struct sanse_header){ nonce, ad, ad_len }, dst, src,
			    len, tag);
	if (err && len)
		memzero_explicit(dst, len);
	return err;
}
