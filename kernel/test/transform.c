// SPDX-License-Identifier: GPL-2.0-only
/* One way to call an algorithm of any type. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "../compat.h"

#include <crypto/aead.h>
#include <crypto/blake2s.h>
#include <crypto/hash.h>
#include <crypto/internal/cipher.h>
#include <linux/highmem.h>
#include <linux/module.h>

#include "transform.h"

static bool alloc_skcipher(struct transform *t, const char *name)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(name, 0, CRYPTO_NOLOAD);

	if (IS_ERR(tfm))
		return false;
	*t = (struct transform){
		.type = SKCIPHER,
		.skcipher = tfm,
		.base = crypto_skcipher_tfm(tfm),
		.iv_size = crypto_skcipher_ivsize(tfm),
		.header_size = sizeof(struct skcipher_request),
		.context_size = crypto_skcipher_reqsize(tfm),
	};
	return true;
}

static bool alloc_aead(struct transform *t, const char *name)
{
	struct crypto_aead *tfm = crypto_alloc_aead(name, 0, CRYPTO_NOLOAD);

	if (IS_ERR(tfm))
		return false;
	*t = (struct transform){
		.type = AEAD,
		.aead = tfm,
		.base = crypto_aead_tfm(tfm),
		.iv_size = crypto_aead_ivsize(tfm),
		.tag_size = crypto_aead_authsize(tfm),
		.header_size = sizeof(struct aead_request),
		.context_size = crypto_aead_reqsize(tfm),
	};
	return true;
}

static bool alloc_shash(struct transform *t, const char *name)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, 0, CRYPTO_NOLOAD);

	if (IS_ERR(tfm))
		return false;
	*t = (struct transform){
		.type = SHASH,
		.shash = tfm,
		.base = crypto_shash_tfm(tfm),
		.iv_size = crypto_shash_digestsize(tfm),
		.header_size = sizeof(struct shash_desc),
		.context_size = crypto_shash_descsize(tfm),
	};
	return true;
}

static bool alloc_cipher(struct transform *t, const char *name)
{
	struct crypto_cipher *tfm = crypto_alloc_cipher(name, 0, CRYPTO_NOLOAD);

	if (IS_ERR(tfm))
		return false;
	*t = (struct transform){ .type = CIPHER, .cipher = tfm, .base = crypto_cipher_tfm(tfm) };
	return true;
}

int transform_alloc(struct transform *t, const char *name)
{
	/* The kernel has this only as a library function. */
	if (!strcmp(name, "blake2s")) {
		*t = (struct transform){ .type = BLAKE2S, .driver = "blake2s()" };
		return 0;
	}

	/* Load modules once, and not again for each type that the name does not have. */
	if (!crypto_has_alg(name, 0, 0) ||
	    !(alloc_skcipher(t, name) || alloc_aead(t, name) ||
	      alloc_shash(t, name) || alloc_cipher(t, name))) {
		pr_err("%s: no skcipher, aead, shash or cipher has this name\n", name);
		return -EINVAL;
	}
	t->driver = crypto_tfm_alg_driver_name(t->base);
	t->keyed = t->type == CIPHER || (crypto_tfm_get_flags(t->base) & CRYPTO_TFM_NEED_KEY);
	if (t->iv_size > MAX_IV_SIZE) {
		pr_err("%s: its IV is over %d bytes\n", name, MAX_IV_SIZE);
		transform_free(t);
		return -EINVAL;
	}
	return 0;
}

void transform_free(struct transform *t)
{
	if (t->base)
		crypto_destroy_tfm(t->object, t->base);
	t->base = NULL;
}

int transform_setkey(const struct transform *t, const u8 *key, unsigned int size)
{
	if (!t->keyed)
		return 0;

	switch (t->type) {
	case SKCIPHER:
		return crypto_skcipher_setkey(t->skcipher, key, size);
	case AEAD:
		return crypto_aead_setkey(t->aead, key, size);
	case SHASH:
		return crypto_shash_setkey(t->shash, key, size);
	default:
		return crypto_cipher_setkey(t->cipher, key, size);
	}
}

static int call_skcipher(struct crypto_skcipher *tfm, const struct call *call)
{
	struct skcipher_request *req = call->request;
	DECLARE_CRYPTO_WAIT(wait);

	skcipher_request_set_tfm(req, tfm);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG |
				      (call->may_sleep ? CRYPTO_TFM_REQ_MAY_SLEEP : 0),
				      crypto_req_done, &wait);
	skcipher_request_set_crypt(req, call->src, call->dst, call->len, call->iv);
	return crypto_wait_req(call->decrypt ? crypto_skcipher_decrypt(req) :
					       crypto_skcipher_encrypt(req), &wait);
}

static int call_aead(struct crypto_aead *tfm, const struct call *call)
{
	unsigned int len = call->len + (call->decrypt ? crypto_aead_authsize(tfm) : 0);
	struct aead_request *req = call->request;
	DECLARE_CRYPTO_WAIT(wait);

	aead_request_set_tfm(req, tfm);
	aead_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done, &wait);
	aead_request_set_ad(req, call->ad_size);
	aead_request_set_crypt(req, call->src, call->dst, len, call->iv);
	return crypto_wait_req(call->decrypt ? crypto_aead_decrypt(req) :
					       crypto_aead_encrypt(req), &wait);
}

static int call_shash(struct crypto_shash *tfm, const struct call *call)
{
	struct shash_desc *desc = call->request;
	struct sg_mapping_iter miter;
	size_t left = call->len;
	int err;

	if (sg_is_last(call->src) && !PageHighMem(sg_page(call->src)))
		return crypto_shash_tfm_digest(tfm, sg_virt(call->src), left, call->iv);

	desc->tfm = tfm;
	err = crypto_shash_init(desc);
	sg_miter_start(&miter, call->src, sg_nents(call->src), SG_MITER_FROM_SG | SG_MITER_ATOMIC);
	while (!err && sg_miter_next(&miter)) {
		size_t len = min(left, miter.length);

		err = crypto_shash_update(desc, miter.addr, len);
		left -= len;
	}
	sg_miter_stop(&miter);
	return err ?: crypto_shash_final(desc, call->iv);
}

/* An entry in lowmem may be longer than a page, which is all that a mapping has to cover. */
static u8 *map_entry(struct scatterlist *sg)
{
	return PageHighMem(sg_page(sg)) ? kmap_local_page(sg_page(sg)) + sg->offset : sg_virt(sg);
}

static void unmap_entry(struct scatterlist *sg, u8 *bytes)
{
	if (PageHighMem(sg_page(sg)))
		kunmap_local(bytes);
}

static int call_cipher(struct crypto_cipher *tfm, const struct call *call)
{
	unsigned int size = crypto_cipher_blocksize(tfm);
	u8 *src, *dst;

	if (call->len % size)
		return -EINVAL;
	src = map_entry(call->src);
	dst = call->dst == call->src ? src : map_entry(call->dst);
	for (unsigned int i = 0; i < call->len; i += size) {
		if (call->decrypt)
			crypto_cipher_decrypt_one(tfm, dst + i, src + i);
		else
			crypto_cipher_encrypt_one(tfm, dst + i, src + i);
	}
	if (call->dst != call->src)
		unmap_entry(call->dst, dst);
	unmap_entry(call->src, src);
	return 0;
}

/* Not blake2s() itself, whose arguments have changed places. */
static int call_blake2s(const struct call *call)
{
	struct blake2s_ctx ctx;

	blake2s_init(&ctx, BLAKE2S_HASH_SIZE);
	blake2s_update(&ctx, sg_virt(call->src), call->len);
	blake2s_final(&ctx, call->iv);
	return 0;
}

/* This sleeps only for an asynchronous driver, or if the call may. */
int transform_call(const struct transform *t, const struct call *call)
{
	switch (t->type) {
	case SKCIPHER:
		return call_skcipher(t->skcipher, call);
	case AEAD:
		return call_aead(t->aead, call);
	case SHASH:
		return call_shash(t->shash, call);
	case CIPHER:
		return call_cipher(t->cipher, call);
	default:
		return call_blake2s(call);
	}
}

IMPORT_NAMESPACE("CRYPTO_INTERNAL");
