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

/* Run one vector, either whole and out of place, or cut in two and in place. */
static int crypt_and_compare(struct skcipher_request *req,
			     const struct cipher_testvec *vec, bool enc, bool cut)
{
	struct skcipher_alg *alg = crypto_skcipher_alg(crypto_skcipher_reqtfm(req));
	u8 *src = kmemdup(enc ? vec->ptext : vec->ctext, vec->len, GFP_KERNEL);
	u8 *dst = cut ? src : kzalloc(vec->len, GFP_KERNEL);
	unsigned int first = vec->len - vec->len / 3;
	struct scatterlist sg[2];
	u8 iv[MAX_IV_SIZE];
	int err = -ENOMEM;

	if (!src || !dst)
		goto out;

	if (cut) {
		sg_init_table(sg, 2);
		sg_set_buf(&sg[0], src, first);
		sg_set_buf(&sg[1], src + first, vec->len - first);
	} else {
		sg_init_one(&sg[0], src, vec->len);
		sg_init_one(&sg[1], dst, vec->len);
	}
	memcpy(iv, vec->iv, min_t(size_t, alg->ivsize, sizeof(iv)));
	skcipher_request_set_crypt(req, &sg[0], &sg[!cut], vec->len, iv);

	err = enc ? alg->encrypt(req) : alg->decrypt(req);
	if (!err && memcmp(dst, enc ? vec->ctext : vec->ptext, vec->len))
		err = -ELIBBAD;
out:
	if (!cut)
		kfree(dst);
	kfree(src);
	return err;
}

static int run_cipher_vector(struct skcipher_alg *alg, const struct cipher_testvec *vec)
{
	struct crypto_skcipher *tfm;
	struct skcipher_request *req;
	int err = -ENOMEM;

	tfm = kzalloc(sizeof(*tfm) + alg->base.cra_ctxsize, GFP_KERNEL);
	if (!tfm)
		return err;
	tfm->base.__crt_alg = &alg->base;

	req = skcipher_request_alloc(tfm, GFP_KERNEL);
	if (req) {
		skcipher_request_set_callback(req, 0, NULL, NULL);
		err = alg->setkey(tfm, (const u8 *)vec->key, vec->klen) ?:
		      crypt_and_compare(req, vec, true, false) ?:
		      crypt_and_compare(req, vec, true, true) ?:
		      crypt_and_compare(req, vec, false, false) ?:
		      crypt_and_compare(req, vec, false, true);
	}
	skcipher_request_free(req);
	kfree(tfm);
	return err;
}

int mystrium_selftest_skciphers(struct skcipher_alg *algs, int nalgs,
				const struct cipher_testvec *vecs, int nvecs)
{
	int err = check_not_fips(&algs->base);

	for (struct skcipher_alg *alg = algs; alg < algs + nalgs; alg++)
		for (int i = 0; i < nvecs && !err; i++)
			err = report(&alg->base, i, run_cipher_vector(alg, &vecs[i]));
	return err;
}
EXPORT_SYMBOL_GPL(mystrium_selftest_skciphers);

MODULE_DESCRIPTION("Load-time self-tests for Mystrium and its sibling modules");
MODULE_LICENSE("GPL");
