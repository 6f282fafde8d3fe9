// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stream cipher CryptMT3, with a key of 16 to 256 bytes in steps of 16.
 *
 * A skcipher has one IV size, and ours is the smallest.  The state is too large
 * for the stack, so it is the request's context.
 */
#include <linux/module.h>

#include "kernel/drivers.h"
#include "kernel/selftest.h"
#include "kernel/stream.h"
#include "lib/cryptmt3/cryptmt3.h"
#include "testmgr_vectors.h"

#define CRYPTMT3_IV_SIZE	16

static int cryptmt3_init_tfm(struct crypto_skcipher *tfm)
{
	crypto_skcipher_set_reqsize(tfm, sizeof(struct cryptmt3_state));
	return 0;
}

static int cryptmt3_skcipher_setkey(struct crypto_skcipher *tfm, const u8 *key,
				    unsigned int keylen)
{
	return cryptmt3_setkey(crypto_skcipher_ctx(tfm), key, keylen,
			       is_simd_driver(crypto_skcipher_tfm(tfm)));
}

static void keystream_xor(void *state, u8 *dst, const u8 *src, size_t len)
{
	cryptmt3_xor(state, dst, src, len);
}

static int cryptmt3_crypt(struct skcipher_request *req)
{
	const struct cryptmt3_key *key = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	struct cryptmt3_state *state = skcipher_request_ctx(req);
	int err = stream_check(req);

	if (err)
		return err;
	err = cryptmt3_init(key, state, req->iv, CRYPTMT3_IV_SIZE) ?:
	      stream_crypt(req, state, keystream_xor);
	memzero_explicit(state, sizeof(*state));
	return err;
}

#define CRYPTMT3_ALG(driver, priority) {				\
	.base.cra_name		= "cryptmt3",				\
	.base.cra_driver_name	= "cryptmt3-" driver,			\
	.base.cra_priority	= priority,				\
	.base.cra_blocksize	= 1,					\
	.base.cra_ctxsize	= sizeof(struct cryptmt3_key),		\
	.base.cra_module	= THIS_MODULE,				\
	.min_keysize		= CRYPTMT3_ROW_SIZE,			\
	.max_keysize		= CRYPTMT3_MAX_SIZE,			\
	.ivsize			= CRYPTMT3_IV_SIZE,			\
	.init			= cryptmt3_init_tfm,			\
	.setkey			= cryptmt3_skcipher_setkey,		\
	.encrypt		= cryptmt3_crypt,			\
	.decrypt		= cryptmt3_crypt,			\
}

static struct skcipher_alg algs[] = {
#if HAVE_SIMD
	CRYPTMT3_ALG(SIMD_NAME, SIMD_PRIORITY),
#endif
	CRYPTMT3_ALG("generic", GENERIC_PRIORITY),
};

static int __init cryptmt3_module_init(void)
{
	return selftest(skciphers, first_usable(algs), usable_count(algs),
			cryptmt3_tv_template) ?:
	       crypto_register_skciphers(first_usable(algs), usable_count(algs));
}

static void __exit cryptmt3_module_exit(void)
{
	crypto_unregister_skciphers(first_usable(algs), usable_count(algs));
}

module_init(cryptmt3_module_init);
module_exit(cryptmt3_module_exit);

MODULE_DESCRIPTION("CryptMT3 stream cipher");
MODULE_LICENSE("GPL");
MODULE_ALIAS_CRYPTO("cryptmt3");
MODULE_ALIAS_CRYPTO("cryptmt3-generic");
#if HAVE_SIMD
MODULE_ALIAS_CRYPTO("cryptmt3-" SIMD_NAME);
#endif
