// SPDX-License-Identifier: GPL-2.0-only
/*
 * The self-test runner that our modules share.
 *
 * testmgr knows none of our names, and reports "passed" for an algorithm that
 * it does not know.  So each driver is tested here before it is registered, and
 * no data ever meets an untested one.  Until then the crypto API cannot allocate
 * a transform for it, so the runner lays one out itself and calls the driver's
 * own entry points.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/internal/aead.h>
#include <crypto/internal/cipher.h>
#include <crypto/internal/skcipher.h>
#include <linux/fips.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "selftest.h"

#define MAX_IV_SIZE	32

/* In FIPS mode, registering from an unsigned module would panic the kernel. */
static int check_not_fips(const struct crypto_alg *alg)
{
	if (!fips_enabled)
		return 0;
	pr_err("%s: not approved for FIPS mode\n", alg->cra_driver_name);
	return -EPERM;
}

static int report(const struct crypto_alg *alg, int vector, int err)
{
	if (err == -ELIBBAD)
		pr_err("%s: wrong result for test vector %d\n",
		       alg->cra_driver_name, vector);
	else if (err)
		pr_err("%s: error %pe for test vector %d\n",
		       alg->cra_driver_name, ERR_PTR(err), vector);
	return err;
}

/* A zeroed transform, whose struct crypto_tfm is the member "base" */
#define alloc_tfm(type, alg) ({						\
	type *tfm_ = kzalloc(sizeof(type) + (alg)->cra_ctxsize, GFP_KERNEL); \
									\
	if (tfm_)							\
		tfm_->base.__crt_alg = (alg);				\
	tfm_;								\
})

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
	struct scatterlist sg[2];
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
	b->src = &b->sg[0];
	b->dst = &b->sg[!cut];
	if (cut) {
		sg_init_table(b->sg, 2);
		sg_set_buf(&b->sg[0], b->in, len / 3);
		sg_set_buf(&b->sg[1], b->in + len / 3, len - len / 3);
	} else {
		sg_init_one(b->src, b->in, len);
		sg_init_one(b->dst, b->out, len);
	}
	return 0;
}

static int run_skcipher(struct skcipher_alg *alg, struct skcipher_request *req,
			const struct cipher_testvec *vec, bool enc, bool cut)
{
	struct buffers b;
	int err = alloc_buffers(&b, vec->len, cut, vec->iv, alg->ivsize);

	if (err)
		return err;
	memcpy(b.in, enc ? vec->ptext : vec->ctext, vec->len);
	skcipher_request_set_callback(req, 0, NULL, NULL);
	skcipher_request_set_crypt(req, b.src, b.dst, vec->len, b.iv);

	err = (enc ? alg->encrypt(req) : alg->decrypt(req)) ?:
	      expect(b.out, enc ? vec->ctext : vec->ptext, vec->len) ?:
	      expect(b.iv, vec->iv_out ?: vec->iv, alg->ivsize);
	kfree(b.in);
	return err;
}

static int test_skcipher(struct skcipher_alg *alg, const struct cipher_testvec *vec)
{
	struct crypto_skcipher *tfm = alloc_tfm(struct crypto_skcipher, &alg->base);
	struct skcipher_request *req;
	int err;

	if (!tfm)
		return -ENOMEM;
	err = (alg->init ? alg->init(tfm) : 0) ?:
	      alg->setkey(tfm, (const u8 *)vec->key, vec->klen);
	req = skcipher_request_alloc(tfm, GFP_KERNEL);
	for (int run = 0; run < 4 && !err; run++)
		err = req ? run_skcipher(alg, req, vec, run & 2, run & 1) : -ENOMEM;
	skcipher_request_free(req);
	kfree(tfm);
	return err;
}

static int run_aead(struct aead_alg *alg, struct aead_request *req,
		    const struct aead_testvec *vec, bool enc, bool cut)
{
	unsigned int len = enc ? vec->plen : vec->clen;
	struct buffers b;
	int err = alloc_buffers(&b, vec->alen + vec->clen, cut, vec->iv, alg->ivsize);

	if (err)
		return err;
	memcpy(b.in, vec->assoc, vec->alen);
	memcpy(b.in + vec->alen, enc ? vec->ptext : vec->ctext, len);
	aead_request_set_callback(req, 0, NULL, NULL);
	aead_request_set_ad(req, vec->alen);
	aead_request_set_crypt(req, b.src, b.dst, len, b.iv);

	if (enc)
		err = alg->encrypt(req) ?: expect(b.out + vec->alen, vec->ctext, vec->clen);
	else if (vec->novrfy)
		err = alg->decrypt(req) != -EBADMSG ||
		      memchr_inv(b.out + vec->alen, 0, vec->plen) ? -ELIBBAD : 0;
	else
		err = alg->decrypt(req) ?: expect(b.out + vec->alen, vec->ptext, vec->plen);
	kfree(b.in);
	return err;
}

static int test_aead(struct aead_alg *alg, const struct aead_testvec *vec)
{
	struct crypto_aead *tfm = alloc_tfm(struct crypto_aead, &alg->base);
	struct aead_request *req;
	int err;

	if (!tfm)
		return -ENOMEM;
	tfm->authsize = vec->clen - vec->plen;
	err = alg->setkey(tfm, (const u8 *)vec->key, vec->klen);
	req = aead_request_alloc(tfm, GFP_KERNEL);
	/* A forgery can only be decrypted. */
	for (int run = 0; run < (vec->novrfy ? 2 : 4) && !err; run++)
		err = req ? run_aead(alg, req, vec, run & 2, run & 1) : -ENOMEM;
	aead_request_free(req);
	kfree(tfm);
	return err;
}

/* Hash the first @first bytes, and then the rest. */
static int run_shash(struct shash_alg *alg, struct shash_desc *desc,
		     const struct hash_testvec *vec, unsigned int first)
{
	const u8 *data = (const u8 *)vec->plaintext;
	u8 digest[HASH_MAX_DIGESTSIZE];

	return alg->init(desc) ?:
	       alg->update(desc, data, first) ?:
	       alg->update(desc, data + first, vec->psize - first) ?:
	       alg->final(desc, digest) ?:
	       expect(digest, vec->digest, alg->digestsize);
}

static int test_shash(struct shash_alg *alg, const struct hash_testvec *vec)
{
	struct crypto_shash *tfm = alloc_tfm(struct crypto_shash, &alg->base);
	SHASH_DESC_ON_STACK(desc, tfm);
	int err;

	if (!tfm)
		return -ENOMEM;
	desc->tfm = tfm;
	err = (vec->ksize ? alg->setkey(tfm, (const u8 *)vec->key, vec->ksize) : 0) ?:
	      run_shash(alg, desc, vec, vec->psize) ?:
	      run_shash(alg, desc, vec, vec->psize / 3);
	kfree(tfm);
	return err;
}

static int test_cipher(struct crypto_alg *alg, const struct cipher_testvec *vec)
{
	struct crypto_cipher *tfm = alloc_tfm(struct crypto_cipher, alg);
	unsigned int size = alg->cra_blocksize;
	u8 block[MAX_CIPHER_BLOCKSIZE];
	int err;

	if (!tfm)
		return -ENOMEM;
	err = alg->cra_cipher.cia_setkey(&tfm->base, (const u8 *)vec->key, vec->klen);
	for (unsigned int i = 0; i < vec->len && !err; i += size) {
		alg->cra_cipher.cia_encrypt(&tfm->base, block, (const u8 *)vec->ptext + i);
		err = expect(block, vec->ctext + i, size);
		alg->cra_cipher.cia_decrypt(&tfm->base, block, block);
		err = err ?: expect(block, vec->ptext + i, size);
	}
	kfree(tfm);
	return err;
}

/* Every vector on every driver, up to the first error */
#define test_all(test, algs, count, vecs, nvecs, base_of) ({			\
	int err_ = check_not_fips(base_of(algs));				\
										\
	for (int a_ = 0; a_ < (count); a_++)					\
		for (int v_ = 0; v_ < (nvecs) && !err_; v_++)			\
			err_ = report(base_of(&(algs)[a_]), v_,			\
				      test(&(algs)[a_], &(vecs)[v_]));		\
	err_;									\
})
#define MEMBER_BASE(alg)	(&(alg)->base)
#define ITSELF(alg)		(alg)

int mystrium_selftest_aeads(struct aead_alg *algs, int count,
			    const struct aead_testvec *vecs, int nvecs)
{
	return test_all(test_aead, algs, count, vecs, nvecs, MEMBER_BASE);
}
EXPORT_SYMBOL_GPL(mystrium_selftest_aeads);

int mystrium_selftest_ciphers(struct crypto_alg *algs, int count,
			      const struct cipher_testvec *vecs, int nvecs)
{
	return test_all(test_cipher, algs, count, vecs, nvecs, ITSELF);
}
EXPORT_SYMBOL_GPL(mystrium_selftest_ciphers);

int mystrium_selftest_shashes(struct shash_alg *algs, int count,
			      const struct hash_testvec *vecs, int nvecs)
{
	return test_all(test_shash, algs, count, vecs, nvecs, MEMBER_BASE);
}
EXPORT_SYMBOL_GPL(mystrium_selftest_shashes);

int mystrium_selftest_skciphers(struct skcipher_alg *algs, int count,
				const struct cipher_testvec *vecs, int nvecs)
{
	return test_all(test_skcipher, algs, count, vecs, nvecs, MEMBER_BASE);
}
EXPORT_SYMBOL_GPL(mystrium_selftest_skciphers);

MODULE_DESCRIPTION("Load-time self-tests for Mystrium and its sibling modules");
MODULE_LICENSE("GPL");
