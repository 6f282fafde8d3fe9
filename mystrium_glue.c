// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mystrium, a tweakable wide-block cipher, as an skcipher whose IV is the tweak.
 *
 * It is meant for disk encryption on CPUs without AES instructions, and comes
 * from "Mystrium: Wide Block Encryption Efficient on Entry-Level Processors" by
 * Amiri Eliasi, Ghosh and Daemen.  The cipher is in lib/mystrium/mystrium.c; this file
 * only walks scatterlists and registers the names.
 */
#include <crypto/internal/skcipher.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/scatterlist.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "kernel/drivers.h"
#include "kernel/walk.h"
#include "lib/mystrium/mystrium.h"
#include "testmgr_vectors.h"

/**
 * struct mystrium_tfm_ctx - one key
 * @key: all that a request reads
 * @long_masks: room for the masks of long messages, or NULL before the first
 * @lock: held to change either
 */
struct mystrium_tfm_ctx {
	struct mystrium_key key;
	struct multimix_long_masks *long_masks;
	struct mutex lock;
};

/* dm-crypt keeps a key for each volume, on boards with little memory. */
static_assert(sizeof(struct mystrium_tfm_ctx) <= 6 * SZ_1K);

static int mystrium_init_tfm(struct crypto_skcipher *tfm)
{
	struct mystrium_tfm_ctx *tctx = crypto_skcipher_ctx(tfm);

	mutex_init(&tctx->lock);
	return 0;
}

static void mystrium_exit_tfm(struct crypto_skcipher *tfm)
{
	struct mystrium_tfm_ctx *tctx = crypto_skcipher_ctx(tfm);

	kvfree_sensitive(tctx->long_masks, sizeof(*tctx->long_masks));
}

/* The room stays, so that even a request that overlaps this reads no freed memory. */
static int mystrium_skcipher_setkey(struct crypto_skcipher *tfm, const u8 *key,
				    unsigned int keylen)
{
	struct mystrium_tfm_ctx *tctx = crypto_skcipher_ctx(tfm);
	int err;

	mutex_lock(&tctx->lock);
	err = mystrium_setkey(&tctx->key, key, keylen, skcipher_backend(tfm));
	if (!err && tctx->long_masks)
		memzero_explicit(tctx->long_masks, sizeof(*tctx->long_masks));
	mutex_unlock(&tctx->lock);
	return err;
}

/*
 * This is only for speed.  A request that finds the lock taken or no memory makes
 * its masks as it goes, so we need not set CRYPTO_ALG_ALLOCATES_MEMORY.
 */
static noinline void extend_key(struct mystrium_tfm_ctx *tctx)
{
	if (!mutex_trylock(&tctx->lock))
		return;
	if (!tctx->long_masks)
		tctx->long_masks = kvmalloc(sizeof(*tctx->long_masks),
					    GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN);
	if (tctx->long_masks && !multimix_long_masks(&tctx->key.multimix))
		multimix_extend_key(&tctx->key.multimix, tctx->long_masks);
	mutex_unlock(&tctx->lock);
}

/* Every request from dm-crypt comes this way. */
static int crypt_in_one_page(const struct mystrium_key *key,
			     struct skcipher_request *req, bool enc)
{
	bool same_page = sg_page(req->src) == sg_page(req->dst);
	u8 *src_page = kmap_local_page(sg_page(req->src));
	u8 *dst_page = same_page ? src_page : kmap_local_page(sg_page(req->dst));
	const u8 *src = src_page + req->src->offset;
	u8 *dst = dst_page + req->dst->offset;
	int err;

	if (enc)
		err = mystrium_encrypt_message(key, dst, src, req->cryptlen,
					       req->iv, MYSTRIUM_IV_SIZE);
	else
		err = mystrium_decrypt_message(key, dst, src, req->cryptlen,
					       req->iv, MYSTRIUM_IV_SIZE);
	if (!same_page)
		kunmap_local(dst_page);
	kunmap_local(src_page);
	flush_dcache_page(sg_page(req->dst));
	return err;
}

/* The two passes over the body, on scatterlists that walk_nents() has passed */
static noinline_for_stack void walk_body(struct mystrium_state *state,
					 struct skcipher_request *req)
{
	size_t len = req->cryptlen - MYSTRIUM_HEAD_SIZE;
	struct walk walk;

	walk_start(&walk, req->dst, req->src, MYSTRIUM_HEAD_SIZE, len);
	while (walk_next(&walk))
		mystrium_first_pass(state, walk.dst, walk.src, walk.len);

	mystrium_turn(state);

	walk_start(&walk, req->dst, req->dst, MYSTRIUM_HEAD_SIZE, len);
	while (walk_next(&walk))
		mystrium_second_pass(state, walk.dst, walk.len);
}

static noinline_for_stack int crypt_scattered(const struct mystrium_key *key,
					      struct skcipher_request *req, bool enc)
{
	int src_nents = walk_nents(req->src, req->cryptlen);
	int dst_nents = walk_nents(req->dst, req->cryptlen);
	struct mystrium_state state;
	u8 head[MYSTRIUM_HEAD_SIZE];
	int err;

	if (src_nents < 0 || dst_nents < 0)
		return -EINVAL;

	sg_copy_to_buffer(req->src, src_nents, head, sizeof(head));
	err = mystrium_begin(&state, key, head, req->cryptlen, req->iv,
			     MYSTRIUM_IV_SIZE, enc);
	if (!err) {
		walk_body(&state, req);
		mystrium_finish(&state);
		sg_copy_from_buffer(req->dst, dst_nents, head, sizeof(head));
	}
	memzero_explicit(head, sizeof(head));
	return err;
}

static int mystrium_crypt(struct skcipher_request *req, bool enc)
{
	struct mystrium_tfm_ctx *tctx = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	const struct mystrium_key *key = &tctx->key;

	/* An empty request need not have scatterlists, so look at nothing yet. */
	if (req->cryptlen < MYSTRIUM_MIN_SIZE)
		return -EINVAL;

	/* The pieces of a cut message would each be a wide block of their own. */
	if (skcipher_request_is_cut(req))
		return -EMSGSIZE;

	if (mystrium_wants_long_masks(key, req->cryptlen) &&
	    (req->base.flags & CRYPTO_TFM_REQ_MAY_SLEEP))
		extend_key(tctx);

	if (in_one_page(req->src, req->cryptlen) &&
	    in_one_page(req->dst, req->cryptlen))
		return crypt_in_one_page(key, req, enc);
	return crypt_scattered(key, req, enc);
}

static int mystrium_encrypt_request(struct skcipher_request *req)
{
	return mystrium_crypt(req, true);
}

static int mystrium_decrypt_request(struct skcipher_request *req)
{
	return mystrium_crypt(req, false);
}

#define MYSTRIUM(backend, name, driver_name)			\
	SKCIPHER_DRIVER(backend, name, driver_name,		\
			1, sizeof(struct mystrium_tfm_ctx)),	\
	.skcipher.min_keysize = MYSTRIUM_MIN_KEY_SIZE,		\
	.skcipher.max_keysize = MYSTRIUM_MAX_KEY_SIZE,		\
	.skcipher.ivsize = MYSTRIUM_IV_SIZE,			\
	.skcipher.init = mystrium_init_tfm,			\
	.skcipher.exit = mystrium_exit_tfm,			\
	.skcipher.setkey = mystrium_skcipher_setkey,		\
	.skcipher.encrypt = mystrium_encrypt_request,		\
	.skcipher.decrypt = mystrium_decrypt_request

/*
 * One cipher has three names, because cryptsetup always asks for MODE(CIPHER):
 * "xymmer-mystrium-plain64" is mystrium(xymmer), and a bare "mystrium" becomes
 * cbc(mystrium), in which no chaining happens.  LUKS headers hold these names,
 * so they never change.  The first one's self-test stands for all.
 */
#define ALGORITHMS(row) \
	row(XYMMER_BACKENDS, MYSTRIUM, "mystrium", "mystrium-", "", VECTORS(mystrium)) \
	row(XYMMER_BACKENDS, MYSTRIUM, "mystrium(xymmer)", "mystrium(xymmer-", ")") \
	row(XYMMER_BACKENDS, MYSTRIUM, "cbc(mystrium)", "cbc(mystrium-", ")")

/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("Mystrium wide-block cipher");
MODULE_LICENSE("GPL");
