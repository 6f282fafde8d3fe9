// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gimli for the crypto API:
 *
 *	gimli		Gimli-Cipher, an AEAD
 *	gimli-256	Gimli-Hash
 */
#include <crypto/internal/aead.h>
#include <crypto/internal/hash.h>
#include <linux/module.h>

#include "kernel/drivers.h"
#include "kernel/selftest.h"
#include "kernel/walk.h"
#include "lib/gimli/gimli.h"
#include "testmgr_vectors.h"

struct gimli_tfm_ctx {
	u8 key[GIMLI_KEY_SIZE];
	bool use_simd;
};

static int gimli_aead_setkey(struct crypto_aead *tfm, const u8 *key, unsigned int keylen)
{
	struct gimli_tfm_ctx *tctx = crypto_aead_ctx(tfm);

	if (keylen != GIMLI_KEY_SIZE)
		return -EINVAL;
	memcpy(tctx->key, key, GIMLI_KEY_SIZE);
	tctx->use_simd = is_simd_driver(crypto_aead_tfm(tfm));
	return 0;
}

static int gimli_aead_setauthsize(struct crypto_aead *tfm, unsigned int authsize)
{
	return authsize == GIMLI_TAG_SIZE ? 0 : -EINVAL;
}

/* Take in the associated data, and then encrypt or decrypt @len bytes. */
static int gimli_aead_walk(struct aead_request *req, struct gimli_state *state,
			   unsigned int len, bool enc, bool use_simd)
{
	struct walk walk;
	int err = walk_start(&walk, NULL, req->src, 0, req->assoclen);

	if (err)
		return err;
	while (walk_next(&walk))
		gimli_absorb(state, walk.src, walk.len, use_simd);
	gimli_end_ad(state, use_simd);

	err = walk_start(&walk, req->dst, req->src, req->assoclen, len);
	if (err)
		return err;
	while (walk_next(&walk)) {
		if (enc)
			gimli_encrypt(state, walk.dst, walk.src, walk.len, use_simd);
		else
			gimli_decrypt(state, walk.dst, walk.src, walk.len, use_simd);
	}
	return 0;
}

/* @len does not count the tag. */
static int gimli_aead_crypt(struct aead_request *req, unsigned int len, bool enc)
{
	const struct gimli_tfm_ctx *tctx = crypto_aead_ctx(crypto_aead_reqtfm(req));
	struct scatterlist *sealed = enc ? req->dst : req->src;
	u64 tag_offset = (u64)req->assoclen + len;
	int nents = walk_nents(sealed, tag_offset + GIMLI_TAG_SIZE);
	struct gimli_state state;
	u8 tag[GIMLI_TAG_SIZE];
	int err;

	if (nents < 0)
		return nents;
	if (!enc)
		sg_pcopy_to_buffer(sealed, nents, tag, sizeof(tag), tag_offset);

	gimli_aead_init(&state, tctx->key, req->iv, tctx->use_simd);
	err = gimli_aead_walk(req, &state, len, enc, tctx->use_simd);
	if (err) {
		memzero_explicit(&state, sizeof(state));
		return err;
	}

	if (enc) {
		gimli_final(&state, tag, sizeof(tag), tctx->use_simd);
		sg_pcopy_from_buffer(sealed, nents, tag, sizeof(tag), tag_offset);
		return 0;
	}
	err = gimli_verify(&state, tag, tctx->use_simd);
	if (err)
		sg_zero_buffer(req->dst, walk_nents(req->dst, tag_offset), len,
			       req->assoclen);
	return err;
}

static int gimli_aead_encrypt(struct aead_request *req)
{
	return gimli_aead_crypt(req, req->cryptlen, true);
}

static int gimli_aead_decrypt(struct aead_request *req)
{
	if (req->cryptlen < GIMLI_TAG_SIZE)
		return -EINVAL;
	return gimli_aead_crypt(req, req->cryptlen - GIMLI_TAG_SIZE, false);
}

/*
 * The crypto API exports and imports a hash by copying its state.  That is safe
 * with any bytes, and between drivers: see struct gimli_state.
 */
static int gimli_shash_init(struct shash_desc *desc)
{
	gimli_hash_init(shash_desc_ctx(desc), 0);
	return 0;
}

static int gimli_shash_update(struct shash_desc *desc, const u8 *data, unsigned int len)
{
	gimli_absorb(shash_desc_ctx(desc), data, len,
		     is_simd_driver(crypto_shash_tfm(desc->tfm)));
	return 0;
}

static int gimli_shash_final(struct shash_desc *desc, u8 *out)
{
	gimli_final(shash_desc_ctx(desc), out, GIMLI_DIGEST_SIZE,
		    is_simd_driver(crypto_shash_tfm(desc->tfm)));
	return 0;
}

#define GIMLI_AEAD(driver, priority) {					\
	.base.cra_name		= "gimli",				\
	.base.cra_driver_name	= "gimli-" driver,			\
	.base.cra_priority	= priority,				\
	.base.cra_blocksize	= 1,					\
	.base.cra_ctxsize	= sizeof(struct gimli_tfm_ctx),		\
	.base.cra_module	= THIS_MODULE,				\
	.ivsize			= GIMLI_NONCE_SIZE,			\
	.maxauthsize		= GIMLI_TAG_SIZE,			\
	.chunksize		= GIMLI_RATE,				\
	.setkey			= gimli_aead_setkey,			\
	.setauthsize		= gimli_aead_setauthsize,		\
	.encrypt		= gimli_aead_encrypt,			\
	.decrypt		= gimli_aead_decrypt,			\
}

#define GIMLI_HASH(driver, priority) {					\
	.base.cra_name		= "gimli-256",				\
	.base.cra_driver_name	= "gimli-256-" driver,			\
	.base.cra_priority	= priority,				\
	.base.cra_blocksize	= GIMLI_RATE,				\
	.base.cra_module	= THIS_MODULE,				\
	.digestsize		= GIMLI_DIGEST_SIZE,			\
	.descsize		= sizeof(struct gimli_state),		\
	.init			= gimli_shash_init,			\
	.update			= gimli_shash_update,			\
	.final			= gimli_shash_final,			\
}

static struct aead_alg aeads[] = {
#if HAVE_SIMD
	GIMLI_AEAD(SIMD_NAME, SIMD_PRIORITY),
#endif
	GIMLI_AEAD("generic", GENERIC_PRIORITY),
};

static struct shash_alg hashes[] = {
#if HAVE_SIMD
	GIMLI_HASH(SIMD_NAME, SIMD_PRIORITY),
#endif
	GIMLI_HASH("generic", GENERIC_PRIORITY),
};

static int __init gimli_module_init(void)
{
	int err;

	err = selftest(aeads, first_usable(aeads), usable_count(aeads),
		       gimli_tv_template) ?:
	      selftest(shashes, first_usable(hashes), usable_count(hashes),
		       gimli_256_tv_template) ?:
	      crypto_register_aeads(first_usable(aeads), usable_count(aeads));
	if (err)
		return err;

	err = crypto_register_shashes(first_usable(hashes), usable_count(hashes));
	if (err)
		crypto_unregister_aeads(first_usable(aeads), usable_count(aeads));
	return err;
}

static void __exit gimli_module_exit(void)
{
	crypto_unregister_shashes(first_usable(hashes), usable_count(hashes));
	crypto_unregister_aeads(first_usable(aeads), usable_count(aeads));
}

module_init(gimli_module_init);
module_exit(gimli_module_exit);

MODULE_DESCRIPTION("Gimli authenticated cipher and hash");
MODULE_LICENSE("GPL");
MODULE_ALIAS_CRYPTO("gimli");
MODULE_ALIAS_CRYPTO("gimli-generic");
MODULE_ALIAS_CRYPTO("gimli-256");
MODULE_ALIAS_CRYPTO("gimli-256-generic");
#if HAVE_SIMD
MODULE_ALIAS_CRYPTO("gimli-" SIMD_NAME);
MODULE_ALIAS_CRYPTO("gimli-256-" SIMD_NAME);
#endif
