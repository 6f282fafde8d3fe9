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

#include "kernel/aead.h"
#include "kernel/drivers.h"
#include "lib/gimli/gimli.h"
#include "testmgr_vectors.h"

static int gimli_aead_setkey(struct crypto_aead *tfm, const u8 *key, unsigned int keylen)
{
	if (keylen != GIMLI_KEY_SIZE)
		return -EINVAL;
	memcpy(crypto_aead_ctx(tfm), key, GIMLI_KEY_SIZE);
	return 0;
}

static int gimli_aead_setauthsize(struct crypto_aead *tfm, unsigned int authsize)
{
	return authsize == GIMLI_TAG_SIZE ? 0 : -EINVAL;
}

/* Take in the key, the nonce and the associated data. */
static void gimli_aead_start(struct gimli_state *state, const struct aead_message *message,
			     enum backend wanted)
{
	struct aead_request *req = message->req;
	struct walk walk;

	gimli_aead_init(state, crypto_aead_ctx(crypto_aead_reqtfm(req)), req->iv, wanted);
	aead_walk_ad(&walk, message);
	while (walk_next(&walk))
		gimli_absorb(state, walk.src, walk.len, wanted);
	gimli_end_ad(state, wanted);
}

static int gimli_aead_encrypt(struct aead_request *req)
{
	enum backend wanted = aead_backend(crypto_aead_reqtfm(req));
	struct aead_message message;
	struct gimli_state state;
	u8 tag[GIMLI_TAG_SIZE];
	struct walk walk;
	int err = aead_message_init(&message, req, true);

	if (err)
		return err;

	gimli_aead_start(&state, &message, wanted);
	aead_walk_text(&walk, &message);
	while (walk_next(&walk))
		gimli_encrypt(&state, walk.dst, walk.src, walk.len, wanted);
	gimli_final(&state, tag, sizeof(tag), wanted);
	aead_write_tag(&message, tag);
	return 0;
}

static int gimli_aead_decrypt(struct aead_request *req)
{
	enum backend wanted = aead_backend(crypto_aead_reqtfm(req));
	struct aead_message message;
	struct gimli_state state;
	u8 tag[GIMLI_TAG_SIZE];
	struct walk walk;
	int err = aead_message_init(&message, req, false);

	if (err)
		return err;

	aead_read_tag(&message, tag);
	gimli_aead_start(&state, &message, wanted);
	aead_walk_text(&walk, &message);
	while (walk_next(&walk))
		gimli_decrypt(&state, walk.dst, walk.src, walk.len, wanted);
	err = gimli_verify(&state, tag, wanted);
	if (err)
		aead_wipe_output(&message);
	return err;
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
		     shash_backend(desc->tfm));
	return 0;
}

static int gimli_shash_final(struct shash_desc *desc, u8 *out)
{
	gimli_final(shash_desc_ctx(desc), out, GIMLI_DIGEST_SIZE,
		    shash_backend(desc->tfm));
	return 0;
}

#define AEAD(backend, name, driver_name)				\
	AEAD_DRIVER(backend, name, driver_name, 1, GIMLI_KEY_SIZE),	\
	.aead.ivsize = GIMLI_NONCE_SIZE,				\
	.aead.maxauthsize = GIMLI_TAG_SIZE,				\
	.aead.chunksize = GIMLI_RATE,					\
	.aead.setkey = gimli_aead_setkey,				\
	.aead.setauthsize = gimli_aead_setauthsize,			\
	.aead.encrypt = gimli_aead_encrypt,				\
	.aead.decrypt = gimli_aead_decrypt

#define HASH(backend, name, driver_name)				\
	SHASH_DRIVER(backend, name, driver_name, GIMLI_RATE, 0),	\
	.shash.digestsize = GIMLI_DIGEST_SIZE,				\
	.shash.descsize = sizeof(struct gimli_state),			\
	.shash.init = gimli_shash_init,					\
	.shash.update = gimli_shash_update,				\
	.shash.final = gimli_shash_final

#define ALGORITHMS(row) \
	row(GIMLI_BACKENDS, AEAD, "gimli", "gimli-", "", VECTORS(gimli)) \
	row(GIMLI_BACKENDS, HASH, "gimli-256", "gimli-256-", "", VECTORS(gimli_256))

/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("Gimli authenticated cipher and hash");
MODULE_LICENSE("GPL");
