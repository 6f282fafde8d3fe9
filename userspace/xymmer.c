// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for Xymmer. */
#include "../include/mystrium.h"
#include "../lib/xymmer/xymmer.h"
#include "memory.h"

struct mystrium_xymmer_key {
	struct multimix_key multimix;
};

int mystrium_xymmer_key_new(struct mystrium_xymmer_key **key, const void *bytes, size_t len)
{
	struct mystrium_xymmer_key *new = secret_alloc(sizeof(*new));
	int err = new ? multimix_setkey(&new->multimix, bytes, len, best_backend(XYMMER_BACKENDS)) :
			-ENOMEM;

	if (err)
		secret_free(new, sizeof(*new));
	else
		*key = new;
	return err;
}

void mystrium_xymmer_key_free(struct mystrium_xymmer_key *key)
{
	secret_free(key, sizeof(*key));
}

int mystrium_xymmer(const struct mystrium_xymmer_key *key, void *dst, const void *src, size_t len,
		    const struct mystrium_string *strings, size_t count, uint64_t offset)
{
	struct multimix_state state;
	struct xymmer_stream stream;

	if (!count || (src && overlap_in_part(dst, src, len)))
		return -EINVAL;

	multimix_init(&key->multimix, &state);
	for (size_t i = 0; i < count; i++) {
		xymmer_update(&key->multimix, &state, strings[i].data, strings[i].len);
		xymmer_end_string(&key->multimix, &state);
	}
	xymmer_output(&key->multimix, &state, &stream, offset);
	if (len)
		xymmer_xor(&key->multimix, &stream, dst, src ?: memset(dst, 0, len), len);
	memzero_explicit(&state, sizeof(state));
	memzero_explicit(&stream, sizeof(stream));
	return 0;
}
