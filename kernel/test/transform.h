/* SPDX-License-Identifier: GPL-2.0-only */
/* One way to call an algorithm of any type. */
#ifndef KERNEL_TEST_TRANSFORM_H
#define KERNEL_TEST_TRANSFORM_H

#include <linux/crypto.h>
#include <linux/scatterlist.h>

#define MAX_KEY_SIZE	256
#define MAX_IV_SIZE	64	/* and the largest digest */

enum transform_type { SKCIPHER, AEAD, SHASH, CIPHER, BLAKE2S };

struct transform {
	enum transform_type type;
	union {
		void *object;
		struct crypto_skcipher *skcipher;
		struct crypto_aead *aead;
		struct crypto_shash *shash;
		struct crypto_cipher *cipher;
	};
	struct crypto_tfm *base;
	const char *driver;
	bool keyed;
	unsigned int iv_size, tag_size;
	/* A request or a hash's descriptor is a header and then a context. */
	unsigned int header_size, context_size;
};

/* For a single-block cipher, each list is one entry, in lowmem or within a page. */
struct call {
	void *request;
	struct scatterlist *src, *dst;
	unsigned int ad_size;
	unsigned int len;	/* without the associated data and the tag */
	u8 *iv;			/* a hash puts its digest here */
	bool decrypt;
	bool may_sleep;		/* told to a skcipher */
};

static inline bool transform_is_hash(const struct transform *t)
{
	return t->type == SHASH || t->type == BLAKE2S;
}

int transform_alloc(struct transform *t, const char *name);
void transform_free(struct transform *t);
int transform_setkey(const struct transform *t, const u8 *key, unsigned int size);
int transform_call(const struct transform *t, const struct call *call);

#endif /* KERNEL_TEST_TRANSFORM_H */
