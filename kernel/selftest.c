// SPDX-License-Identifier: GPL-2.0-only
/* Known-answer tests, through the crypto API as any user calls it. */
#include <crypto/aead.h>
#include <crypto/hash.h>
#include <crypto/internal/cipher.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "aead_sector.h"
#include "compat.h"
#include "selftest.h"
#include "testvec.h"

#define MAX_IV_SIZE	32
#define INTERNAL	CRYPTO_ALG_INTERNAL

static int expect(const void *actual, const void *expected, size_t len)
{
	return len && memcmp(actual, expected, len) ? -ELIBBAD : 0;
}

/*
 * The buffers of one request.  Each vector runs twice in each direction: whole
 * and out of place, as a disk write is, and then cut in two and in place.
 */
struct buffers {
	u8 *in, *out;
	struct scatterlist sg[2][AEAD_SECTOR_ENTRIES];
	struct scatterlist *src, *dst;
	u8 iv[MAX_IV_SIZE];
};

static int alloc_buffers(struct buffers *b, size_t len, bool cut,
			 const char *iv, size_t iv_size)
{
	if (iv_size > sizeof(b->iv))
		return -EINVAL;
	b->in = kcalloc(2, len, GFP_KERNEL);
	if (!b->in)
		return -ENOMEM;
	if (iv_size)
		memcpy(b->iv, iv, iv_size);

	b->out = cut ? b->in : b->in + len;
	b->src = b->sg[0];
	b->dst = b->sg[!cut];
	if (cut) {
		sg_init_table(b->src, 2);
		sg_set_buf(&b->src[0], b->in, len / 3);
		sg_set_buf(&b->src[1], b->in + len / 3, len - len / 3);
	} else {
		sg_init_one(b->src, b->in, len);
		sg_init_one(b->dst, b->out, len);
	}
	return 0;
}

static int run_skcipher(struct skcipher_request *req, const struct cipher_testvec *vec,
			bool enc, bool cut)
{
	unsigned int iv_size = crypto_skcipher_ivsize(crypto_skcipher_reqtfm(req));
	struct buffers b;
	int err = alloc_buffers(&b, vec->len, cut, vec->iv, iv_size);

	if (err)
		return err;
	memcpy(b.in, enc ? vec->ptext : vec->ctext, vec->len);
	skcipher_request_set_callback(req, 0, NULL, NULL);
	skcipher_request_set_crypt(req, b.src, b.dst, vec->len, b.iv);

	err = (enc ? crypto_skcipher_encrypt(req) : crypto_skcipher_decrypt(req)) ?:
	      expect(b.out, enc ? vec->ctext : vec->ptext, vec->len) ?:
	      expect(b.iv, vec->iv_out ?: vec->iv, iv_size);
	kfree(b.in);
	return err;
}

static int test_skcipher(const char *name, const struct cipher_testvec *vec)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(name, INTERNAL, INTERNAL);
	struct skcipher_request *req;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	req = skcipher_request_alloc(tfm, GFP_KERNEL);
	err = req ? crypto_skcipher_setkey(tfm, (const u8 *)vec->key, vec->klen) : -ENOMEM;
	for (int run = 0; run < 4 && !err; run++)
		err = run_skcipher(req, vec, run & 2, run & 1);
	skcipher_request_free(req);
	crypto_free_skcipher(tfm);
	return err;
}

/* Disks take a path of their own, which only this shape reaches. */
static void lay_out_sector(struct scatterlist *sg, const u8 *bytes, unsigned int len)
{
	const unsigned int lengths[] = AEAD_SECTOR_LENGTHS(len);

	sg_init_table(sg, ARRAY_SIZE(lengths));
	for (int i = 0; i < ARRAY_SIZE(lengths); bytes += lengths[i++])
		sg_set_buf(&sg[i], bytes, lengths[i]);
}

static int run_aead(struct aead_request *req, const struct aead_testvec *vec, bool enc, bool cut)
{
	unsigned int iv_size = crypto_aead_ivsize(crypto_aead_reqtfm(req));
	unsigned int len = enc ? vec->plen : vec->clen;
	struct buffers b;
	int err = alloc_buffers(&b, vec->alen + vec->clen, cut, vec->iv, iv_size);

	if (err)
		return err;
	if (!cut && vec->alen == AEAD_SECTOR_AD_SIZE &&
	    vec->clen - vec->plen == AEAD_SECTOR_TAG_SIZE) {
		lay_out_sector(b.src, b.in, vec->plen);
		lay_out_sector(b.dst, b.out, vec->plen);
	}
	memcpy(b.in, vec->assoc, vec->alen);
	memcpy(b.in + vec->alen, enc ? vec->ptext : vec->ctext, len);
	aead_request_set_callback(req, 0, NULL, NULL);
	aead_request_set_ad(req, vec->alen);
	aead_request_set_crypt(req, b.src, b.dst, len, b.iv);

	if (enc)
		err = crypto_aead_encrypt(req) ?: expect(b.out + vec->alen, vec->ctext, vec->clen);
	else if (vec->novrfy)
		err = crypto_aead_decrypt(req) != -EBADMSG ||
		      memchr_inv(b.out + vec->alen, 0, vec->plen) ? -ELIBBAD : 0;
	else
		err = crypto_aead_decrypt(req) ?: expect(b.out + vec->alen, vec->ptext, vec->plen);
	kfree(b.in);
	return err;
}

static int test_aead(const char *name, const struct aead_testvec *vec)
{
	struct crypto_aead *tfm = crypto_alloc_aead(name, INTERNAL, INTERNAL);
	struct aead_request *req;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	req = aead_request_alloc(tfm, GFP_KERNEL);
	err = (req ? crypto_aead_setauthsize(tfm, vec->clen - vec->plen) : -ENOMEM) ?:
	      crypto_aead_setkey(tfm, (const u8 *)vec->key, vec->klen);
	/* A forgery can only be decrypted. */
	for (int run = 0; run < (vec->novrfy ? 2 : 4) && !err; run++)
		err = run_aead(req, vec, run & 2, run & 1);
	aead_request_free(req);
	crypto_free_aead(tfm);
	return err;
}

/* Hash the first @first bytes, and then the rest. */
static int run_shash(struct crypto_shash *tfm, const struct hash_testvec *vec, unsigned int first)
{
	const u8 *data = (const u8 *)vec->plaintext;
	u8 digest[HASH_MAX_DIGESTSIZE];
	SHASH_DESC_ON_STACK(desc, tfm);

	desc->tfm = tfm;
	return crypto_shash_init(desc) ?:
	       crypto_shash_update(desc, data, first) ?:
	       crypto_shash_finup(desc, data + first, vec->psize - first, digest) ?:
	       expect(digest, vec->digest, crypto_shash_digestsize(tfm));
}

static int test_shash(const char *name, const struct hash_testvec *vec)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, INTERNAL, INTERNAL);
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	err = (vec->ksize ? crypto_shash_setkey(tfm, (const u8 *)vec->key, vec->ksize) : 0) ?:
	      run_shash(tfm, vec, vec->psize) ?:
	      run_shash(tfm, vec, vec->psize / 3);
	crypto_free_shash(tfm);
	return err;
}

static int test_cipher(const char *name, const struct cipher_testvec *vec)
{
	struct crypto_cipher *tfm = crypto_alloc_cipher(name, INTERNAL, INTERNAL);
	u8 block[MAX_CIPHER_BLOCKSIZE];
	unsigned int size;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	size = crypto_cipher_blocksize(tfm);
	err = crypto_cipher_setkey(tfm, (const u8 *)vec->key, vec->klen);
	for (unsigned int i = 0; i < vec->len && !err; i += size) {
		crypto_cipher_encrypt_one(tfm, block, (const u8 *)vec->ptext + i);
		err = expect(block, vec->ctext + i, size);
		crypto_cipher_decrypt_one(tfm, block, block);
		err = err ?: expect(block, vec->ptext + i, size);
	}
	crypto_free_cipher(tfm);
	return err;
}

int mystrium_selftest(const char *name, u32 type, const void *vectors, unsigned int index)
{
	switch (type) {
	case CRYPTO_ALG_TYPE_AEAD:
		return test_aead(name, (const struct aead_testvec *)vectors + index);
	case CRYPTO_ALG_TYPE_SHASH:
		return test_shash(name, (const struct hash_testvec *)vectors + index);
	case CRYPTO_ALG_TYPE_SKCIPHER:
		return test_skcipher(name, (const struct cipher_testvec *)vectors + index);
	default:
		return test_cipher(name, (const struct cipher_testvec *)vectors + index);
	}
}

IMPORT_NAMESPACE("CRYPTO_INTERNAL");
