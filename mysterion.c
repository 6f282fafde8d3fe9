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
#include "kernel/walk.h"
#include "lib/mysterion/mysterion.h"
#include "testmgr_vectors.h"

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
				    skcipher_backend(tfm));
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

/*
 * The ecb template makes a block-by-block ecb(mysterion) with the cipher's own
 * priority, and on 6.12 any use of cbc instantiates it.  xts must prefer ours.
 */
#define ECB_PRIORITY(backend) \
	(BACKEND_##backend == BACKEND_generic ? PRIORITY_generic + 100 : PRIORITY_##backend)

#define ECB(backend, name, driver_name)								\
	DRIVER(SKCIPHER, skcipher.base, ECB_PRIORITY(backend), backend, name, driver_name,	\
	       MYSTERION_BLOCK_SIZE, sizeof(struct mysterion_ecb_key)),				\
	.skcipher.min_keysize = MYSTERION_KEY_SIZE,						\
	.skcipher.max_keysize = MYSTERION_KEY_SIZE,						\
	.skcipher.setkey = mysterion_skcipher_setkey,						\
	.skcipher.encrypt = mysterion_skcipher_encrypt,						\
	.skcipher.decrypt = mysterion_skcipher_decrypt

#define SINGLE(backend, name, driver_name)					\
	CIPHER_DRIVER(backend, name, driver_name,				\
		      MYSTERION_BLOCK_SIZE, sizeof(struct mysterion_key)),	\
	.cipher.cra_cipher.cia_min_keysize = MYSTERION_KEY_SIZE,		\
	.cipher.cra_cipher.cia_max_keysize = MYSTERION_KEY_SIZE,		\
	.cipher.cra_cipher.cia_setkey = mysterion_cipher_setkey,		\
	.cipher.cra_cipher.cia_encrypt = mysterion_cipher_encrypt,		\
	.cipher.cra_cipher.cia_decrypt = mysterion_cipher_decrypt

/* ECB goes first, so that xts never finds the cipher without it. */
#define ALGORITHMS(row) \
	row(MYSTERION_BACKENDS, ECB, "ecb(mysterion)", "ecb-mysterion-", "", VECTORS(mysterion)) \
	row(NO_BACKENDS, SINGLE, "mysterion", "mysterion-", "", VECTORS(mysterion))

/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("Mysterion-128 block cipher");
MODULE_LICENSE("GPL");
