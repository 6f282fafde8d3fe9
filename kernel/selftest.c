// SPDX-License-Identifier: GPL-2.0-only
/*
 * The self-test runner that our modules share.
 *
 * testmgr knows none of our names, and reports "passed" for an algorithm that
 * it does not know.  So each driver is tested here first, through the crypto
 * API, as a short-lived copy marked CRYPTO_ALG_INTERNAL.  Neither dm-crypt nor
 * AF_ALG can bind to such a copy, so no data ever meets an untested driver.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/internal/skcipher.h>
#include <linux/fips.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "selftest.h"

#define MAX_IV_SIZE	32

/* Turn a copy of an algorithm into its internal twin. */
static int make_internal(struct crypto_alg *twin, const struct crypto_alg *alg)
{
	/* In FIPS mode, registering from an unsigned module panics the kernel. */
	if (fips_enabled) {
		pr_err("%s: not approved for FIPS mode\n", alg->cra_driver_name);
		return -EPERM;
	}
	if (snprintf(twin->cra_name, CRYPTO_MAX_ALG_NAME, "__%s",
		     alg->cra_driver_name) >= CRYPTO_MAX_ALG_NAME)
		return -ENAMETOOLONG;
	strscpy(twin->cra_driver_name, twin->cra_name, CRYPTO_MAX_ALG_NAME);
	twin->cra_flags |= CRYPTO_ALG_INTERNAL;
	return 0;
}

/* Run one vector in place, whole or cut in two so as to need a walk. */
static int crypt_and_compare(struct skcipher_request *req,
			     const struct cipher_testvec *vec, bool enc, bool cut)
{
	unsigned int iv_size = crypto_skcipher_ivsize(crypto_skcipher_reqtfm(req));
	unsigned int first = cut ? vec->len - vec->len / 3 : vec->len;
	struct scatterlist sg[2];
	u8 iv[MAX_IV_SIZE];
	u8 *buf;
	int err;

	if (iv_size > sizeof(iv))
		return -EINVAL;
	buf = kmemdup(enc ? vec->ptext : vec->ctext, vec->len, GFP_KERNEL);
	if (!buf)
		return -ENOMEM;

	memcpy(iv, vec->iv, iv_size);
	sg_init_table(sg, first < vec->len ? 2 : 1);
	sg_set_buf(&sg[0], buf, first);
	if (first < vec->len)
		sg_set_buf(&sg[1], buf + first, vec->len - first);
	skcipher_request_set_crypt(req, sg, sg, vec->len, iv);

	err = enc ? crypto_skcipher_encrypt(req) : crypto_skcipher_decrypt(req);
	if (!err && memcmp(buf, enc ? vec->ctext : vec->ptext, vec->len))
		err = -ELIBBAD;
	kfree(buf);
	return err;
}

static int run_cipher_vector(struct crypto_skcipher *tfm,
			     const struct cipher_testvec *vec)
{
	struct skcipher_request *req = skcipher_request_alloc(tfm, GFP_KERNEL);
	int err;

	if (!req)
		return -ENOMEM;
	skcipher_request_set_callback(req, 0, NULL, NULL);

	err = crypto_skcipher_setkey(tfm, (const u8 *)vec->key, vec->klen) ?:
	      crypt_and_compare(req, vec, true, false) ?:
	      crypt_and_compare(req, vec, true, true) ?:
	      crypt_and_compare(req, vec, false, false) ?:
	      crypt_and_compare(req, vec, false, true);
	skcipher_request_free(req);
	return err;
}

static int test_skcipher(const struct skcipher_alg *alg,
			 const struct cipher_testvec *vecs, int nvecs)
{
	struct skcipher_alg *twin = kmemdup(alg, sizeof(*alg), GFP_KERNEL);
	struct crypto_skcipher *tfm;
	int err;

	if (!twin)
		return -ENOMEM;
	err = make_internal(&twin->base, &alg->base) ?:
	      crypto_register_skcipher(twin);
	if (err)
		goto out_free;

	tfm = crypto_alloc_skcipher(twin->base.cra_name, CRYPTO_ALG_INTERNAL,
				    CRYPTO_ALG_INTERNAL);
	err = PTR_ERR_OR_ZERO(tfm);
	if (err)
		goto out_unregister;

	for (int i = 0; i < nvecs && !err; i++) {
		err = run_cipher_vector(tfm, &vecs[i]);
		if (err == -ELIBBAD)
			pr_err("%s: wrong result for test vector %d\n",
			       alg->base.cra_driver_name, i);
	}
	crypto_free_skcipher(tfm);
out_unregister:
	crypto_unregister_skcipher(twin);
out_free:
	kfree(twin);
	return err;
}

int mystrium_selftest_skciphers(const struct skcipher_alg *algs, int nalgs,
				const struct cipher_testvec *vecs, int nvecs)
{
	for (int i = 0; i < nalgs; i++) {
		int err = test_skcipher(&algs[i], vecs, nvecs);

		if (err) {
			pr_err("%s: self-test not passed (%pe), refusing to load\n",
			       algs[i].base.cra_driver_name, ERR_PTR(err));
			return err;
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(mystrium_selftest_skciphers);

MODULE_DESCRIPTION("Load-time self-tests for Mystrium and its sibling modules");
MODULE_LICENSE("GPL");
