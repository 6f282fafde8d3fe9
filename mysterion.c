// SPDX-License-Identifier: GPL-2.0-only
/*
 * The block cipher Mysterion-128:
 *
 *	mysterion	one block, for templates such as cbc, ctr and cmac
 *	ecb(mysterion)	many blocks at once, which is what xts builds on
 */
#include <crypto/internal/skcipher.h>
#include <crypto/scatterwalk.h>
#include <linux/module.h>

#include "kernel/drivers.h"
#include "kernel/selftest.h"
#include "kernel/walk.h"
#include "lib/mysterion/mysterion.h"
#include "testmgr_vectors.h"

/*
 * The ecb template makes a block-by-block ecb(mysterion) with the cipher's own
 * priority, and on 6.12 any use of cbc instantiates it.  xts must prefer ours.
 */
#define ECB_GENERIC_PRIORITY	(GENERIC_PRIORITY + 100)

static int mysterion_cipher_setkey(struct crypto_tfm *tfm, const u8 *key,
				   unsigned int keylen)
{
	return mysterion_setkey(crypto_tfm_ctx(tfm), key, keylen);
}

static void mysterion_cipher_encrypt(struct crypto_tfm *tfm, u8 *dst, const u8 *src)
{
	mysterion_encrypt(crypto_tfm_ctx(tfm), dst, src);
}

static void mysterion_cipher_decrypt(struct crypto_tfm *tfm, u8 *dst, const u8 *src)
{
	mysterion_decrypt(crypto_tfm_ctx(tfm), dst, src);
}

static int mysterion_skcipher_setkey(struct crypto_skcipher *tfm, const u8 *key,
				     unsigned int keylen)
{
	return mysterion_ecb_setkey(crypto_skcipher_ctx(tfm), key, keylen,
				    is_simd_driver(crypto_skcipher_tfm(tfm)));
}

static int mysterion_skcipher_crypt(struct skcipher_request *req, bool enc)
{
	const struct mysterion_ecb_key *key = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	u8 block[MYSTERION_BLOCK_SIZE];
	struct walk walk;
	int err;

	if (req->cryptlen % MYSTERION_BLOCK_SIZE)
		return -EINVAL;
	err = walk_start(&walk, req->dst, req->src, 0, req->cryptlen);
	if (err)
		return err;

	while (walk_next(&walk)) {
		size_t done = req->cryptlen - walk.left;
		size_t offset = done % MYSTERION_BLOCK_SIZE;

		if (!offset && walk.len >= MYSTERION_BLOCK_SIZE) {
			walk.len = round_down(walk.len, MYSTERION_BLOCK_SIZE);
			mysterion_ecb_crypt(key, walk.dst, walk.src,
					    walk.len / MYSTERION_BLOCK_SIZE, enc);
			continue;
		}
		/* A block straddles pieces: read ahead, and hand each its share. */
		if (!offset) {
			scatterwalk_map_and_copy(block, req->src, done, sizeof(block), 0);
			mysterion_ecb_crypt(key, block, block, 1, enc);
		}
		walk.len = min(walk.len, sizeof(block) - offset);
		memcpy(walk.dst, block + offset, walk.len);
	}
	memzero_explicit(block, sizeof(block));
	return 0;
}

static int mysterion_skcipher_encrypt(struct skcipher_request *req)
{
	return mysterion_skcipher_crypt(req, true);
}

static int mysterion_skcipher_decrypt(struct skcipher_request *req)
{
	return mysterion_skcipher_crypt(req, false);
}

static struct crypto_alg cipher = {
	.cra_name		= "mysterion",
	.cra_driver_name	= "mysterion-generic",
	.cra_priority		= GENERIC_PRIORITY,
	.cra_flags		= CRYPTO_ALG_TYPE_CIPHER,
	.cra_blocksize		= MYSTERION_BLOCK_SIZE,
	.cra_ctxsize		= sizeof(struct mysterion_key),
	.cra_module		= THIS_MODULE,
	.cra_cipher = {
		.cia_min_keysize	= MYSTERION_KEY_SIZE,
		.cia_max_keysize	= MYSTERION_KEY_SIZE,
		.cia_setkey		= mysterion_cipher_setkey,
		.cia_encrypt		= mysterion_cipher_encrypt,
		.cia_decrypt		= mysterion_cipher_decrypt,
	},
};

#define MYSTERION_ECB(driver, priority) {				\
	.base.cra_name		= "ecb(mysterion)",			\
	.base.cra_driver_name	= "ecb-mysterion-" driver,		\
	.base.cra_priority	= priority,				\
	.base.cra_blocksize	= MYSTERION_BLOCK_SIZE,			\
	.base.cra_ctxsize	= sizeof(struct mysterion_ecb_key),	\
	.base.cra_module	= THIS_MODULE,				\
	.min_keysize		= MYSTERION_KEY_SIZE,			\
	.max_keysize		= MYSTERION_KEY_SIZE,			\
	.setkey			= mysterion_skcipher_setkey,		\
	.encrypt		= mysterion_skcipher_encrypt,		\
	.decrypt		= mysterion_skcipher_decrypt,		\
}

static struct skcipher_alg ecbs[] = {
#if MYSTERION_HAVE_SIMD
	MYSTERION_ECB(SIMD_NAME, SIMD_PRIORITY),
#endif
	MYSTERION_ECB("generic", ECB_GENERIC_PRIORITY),
};

static int __init mysterion_module_init(void)
{
	int err;

	/* ECB goes first, so that xts never finds the cipher without it. */
	err = selftest(ciphers, &cipher, 1, mysterion_tv_template) ?:
	      selftest(skciphers, first_usable(ecbs), usable_count(ecbs),
		       mysterion_tv_template) ?:
	      crypto_register_skciphers(first_usable(ecbs), usable_count(ecbs));
	if (err)
		return err;

	err = crypto_register_alg(&cipher);
	if (err)
		crypto_unregister_skciphers(first_usable(ecbs), usable_count(ecbs));
	return err;
}

static void __exit mysterion_module_exit(void)
{
	crypto_unregister_alg(&cipher);
	crypto_unregister_skciphers(first_usable(ecbs), usable_count(ecbs));
}

module_init(mysterion_module_init);
module_exit(mysterion_module_exit);

MODULE_DESCRIPTION("Mysterion-128 block cipher");
MODULE_LICENSE("GPL");
MODULE_ALIAS_CRYPTO("mysterion");
MODULE_ALIAS_CRYPTO("mysterion-generic");
MODULE_ALIAS_CRYPTO("ecb(mysterion)");
MODULE_ALIAS_CRYPTO("ecb-mysterion-generic");
#if MYSTERION_HAVE_SIMD
MODULE_ALIAS_CRYPTO("ecb-mysterion-" SIMD_NAME);
#endif
