// SPDX-License-Identifier: GPL-2.0-only
/*
 * The deck function Xymmer, as a keyed hash and as a stream cipher:
 *
 *	xymmer		the first 32 bytes of Xymmer(message)
 *	xymmer-stream	the keystream Xymmer(IV; empty string)
 *
 * The hash has one string and the stream two, so no input to one is an input to
 * the other.  All the work is done by mystrium.ko's lib/xymmer/xymmer.c.
 */
#include <crypto/internal/hash.h>
#include <linux/module.h>

#include "kernel/drivers.h"
#include "kernel/selftest.h"
#include "kernel/stream.h"
#include "lib/xymmer/xymmer.h"
#include "testmgr_vectors.h"

static int xymmer_setkey(struct crypto_tfm *tfm, const u8 *key, unsigned int keylen)
{
	return multimix_setkey(crypto_tfm_ctx(tfm), key, keylen, is_simd_driver(tfm));
}

static int xymmer_shash_setkey(struct crypto_shash *tfm, const u8 *key,
			       unsigned int keylen)
{
	return xymmer_setkey(crypto_shash_tfm(tfm), key, keylen);
}

static int xymmer_shash_init(struct shash_desc *desc)
{
	multimix_init(crypto_shash_ctx(desc->tfm), shash_desc_ctx(desc));
	return 0;
}

static int xymmer_shash_update(struct shash_desc *desc, const u8 *data,
			       unsigned int len)
{
	xymmer_update(crypto_shash_ctx(desc->tfm), shash_desc_ctx(desc), data, len);
	return 0;
}

static int xymmer_shash_final(struct shash_desc *desc, u8 *out)
{
	xymmer_hash_final(crypto_shash_ctx(desc->tfm), shash_desc_ctx(desc), out);
	return 0;
}

static int xymmer_stream_setkey(struct crypto_skcipher *tfm, const u8 *key,
				unsigned int keylen)
{
	return xymmer_setkey(crypto_skcipher_tfm(tfm), key, keylen);
}

struct keystream {
	const struct multimix_key *key;
	struct xymmer_stream stream;
};

static void keystream_xor(void *state, u8 *dst, const u8 *src, size_t len)
{
	struct keystream *ks = state;

	xymmer_xor(ks->key, &ks->stream, dst, src, len);
}

static int xymmer_stream_crypt(struct skcipher_request *req)
{
	struct keystream ks = {
		.key = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req)),
	};
	int err = stream_check(req);

	if (err)
		return err;
	xymmer_cipher_init(ks.key, &ks.stream, req->iv);
	err = stream_crypt(req, &ks, keystream_xor);
	memzero_explicit(&ks, sizeof(ks));
	return err;
}

#define XYMMER_HASH(driver, priority) {					\
	.base.cra_name		= "xymmer",				\
	.base.cra_driver_name	= "xymmer-" driver,			\
	.base.cra_priority	= priority,				\
	.base.cra_blocksize	= MULTIMIX_BLOCK_SIZE,			\
	.base.cra_ctxsize	= sizeof(struct multimix_key),		\
	.base.cra_module	= THIS_MODULE,				\
	.digestsize		= XYMMER_DIGEST_SIZE,			\
	.descsize		= sizeof(struct multimix_state),	\
	.setkey			= xymmer_shash_setkey,			\
	.init			= xymmer_shash_init,			\
	.update			= xymmer_shash_update,			\
	.final			= xymmer_shash_final,			\
}

#define XYMMER_STREAM(driver, priority) {				\
	.base.cra_name		= "xymmer-stream",			\
	.base.cra_driver_name	= "xymmer-stream-" driver,		\
	.base.cra_priority	= priority,				\
	.base.cra_blocksize	= 1,					\
	.base.cra_ctxsize	= sizeof(struct multimix_key),		\
	.base.cra_module	= THIS_MODULE,				\
	.min_keysize		= MULTIMIX_MIN_KEY_SIZE,		\
	.max_keysize		= MULTIMIX_MAX_KEY_SIZE,		\
	.ivsize			= XYMMER_IV_SIZE,			\
	.setkey			= xymmer_stream_setkey,			\
	.encrypt		= xymmer_stream_crypt,			\
	.decrypt		= xymmer_stream_crypt,			\
}

static struct shash_alg hashes[] = {
#if HAVE_SIMD
	XYMMER_HASH(SIMD_NAME, SIMD_PRIORITY),
#endif
	XYMMER_HASH("generic", GENERIC_PRIORITY),
};

static struct skcipher_alg streams[] = {
#if HAVE_SIMD
	XYMMER_STREAM(SIMD_NAME, SIMD_PRIORITY),
#endif
	XYMMER_STREAM("generic", GENERIC_PRIORITY),
};

static int __init xymmer_module_init(void)
{
	int err;

	err = selftest(shashes, first_usable(hashes), usable_count(hashes),
		       xymmer_tv_template) ?:
	      selftest(skciphers, first_usable(streams), usable_count(streams),
		       xymmer_stream_tv_template) ?:
	      crypto_register_shashes(first_usable(hashes), usable_count(hashes));
	if (err)
		return err;

	err = crypto_register_skciphers(first_usable(streams), usable_count(streams));
	if (err)
		crypto_unregister_shashes(first_usable(hashes), usable_count(hashes));
	return err;
}

static void __exit xymmer_module_exit(void)
{
	crypto_unregister_skciphers(first_usable(streams), usable_count(streams));
	crypto_unregister_shashes(first_usable(hashes), usable_count(hashes));
}

module_init(xymmer_module_init);
module_exit(xymmer_module_exit);

MODULE_DESCRIPTION("Xymmer keyed hash and stream cipher");
MODULE_LICENSE("GPL");
MODULE_ALIAS_CRYPTO("xymmer");
MODULE_ALIAS_CRYPTO("xymmer-generic");
MODULE_ALIAS_CRYPTO("xymmer-stream");
MODULE_ALIAS_CRYPTO("xymmer-stream-generic");
#if HAVE_SIMD
MODULE_ALIAS_CRYPTO("xymmer-" SIMD_NAME);
MODULE_ALIAS_CRYPTO("xymmer-stream-" SIMD_NAME);
#endif
