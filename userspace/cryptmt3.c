// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for CryptMT3. */
#include "../arch/dispatch.h"
#include "../include/mystrium.h"
#include "../lib/cryptmt3/cryptmt3.h"
#include "memory.h"

static_assert(MYSTRIUM_CRYPTMT3_SIZE_MIN == CRYPTMT3_ROW_SIZE);
static_assert(MYSTRIUM_CRYPTMT3_SIZE_MAX == CRYPTMT3_MAX_SIZE);

struct mystrium_cryptmt3_key {
	struct cryptmt3_key key;
};

int mystrium_cryptmt3_key_new(struct mystrium_cryptmt3_key **key, const void *bytes, size_t len)
{
	struct mystrium_cryptmt3_key *new = secret_alloc(sizeof(*new));
	int err = new ? cryptmt3_setkey(&new->key, bytes, len, best_backend(CRYPTMT3_BACKENDS)) :
			-ENOMEM;

	if (err)
		secret_free(new, sizeof(*new));
	else
		*key = new;
	return err;
}

void mystrium_cryptmt3_key_free(struct mystrium_cryptmt3_key *key)
{
	secret_free(key, sizeof(*key));
}

int mystrium_cryptmt3(const struct mystrium_cryptmt3_key *key, void *dst, const void *src,
		      size_t len, const void *iv, size_t iv_len)
{
	struct cryptmt3_state state;
	int err;

	if (overlap_in_part(dst, src, len))
		return -EINVAL;
	err = cryptmt3_init(&key->key, &state, iv, iv_len);
	if (!err)
		cryptmt3_xor(&state, dst, src, len);
	memzero_explicit(&state, sizeof(state));
	return err;
}
