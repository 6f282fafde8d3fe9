// SPDX-License-Identifier: GPL-2.0-only
/*
 * Xymmer-SANSE as an AEAD, for disks that detect an altered sector.  The cipher is
 * mystrium.ko's lib/sanse/sanse.c, beside the loops that it calls.  This file only
 * walks scatterlists and registers the names.
 */
#include <crypto/internal/aead.h>
#include <linux/module.h>

#include "kernel/aead.h"
#include "kernel/aead_sector.h"
#include "kernel/drivers.h"
#include "lib/sanse/sanse.h"
#include "testmgr_vectors.h"

static_assert(AEAD_SECTOR_TAG_SIZE == SANSE_TAG_SIZE);

static int sanse_aead_setkey(struct crypto_aead *tfm, const u8 *key, unsigned int keylen)
{
	return sanse_setkey(crypto_aead_ctx(tfm), key, keylen, aead_backend(tfm));
}

/* The tag is also the keystream's IV, so decryption needs all of it. */
static int sanse_aead_setauthsize(struct crypto_aead *tfm, unsigned int authsize)
{
	return authsize == SANSE_TAG_SIZE ? 0 : -EINVAL;
}

static const struct sanse_key *key_of(struct aead_request *req)
{
	return crypto_aead_ctx(crypto_aead_reqtfm(req));
}

/* Every request from dm-crypt comes this way. */
static int crypt_sector(struct aead_request *req, struct aead_sector *sector, bool enc)
{
	const struct sanse_header header = { req->iv, sector->ad, req->assoclen };
	int err = 0;

	aead_map_sector(sector, req, enc);
	if (enc)
		sanse_encrypt(key_of(req), &header, sector->dst, sector->src, sector->len, sector->tag);
	else
		err = sanse_decrypt(key_of(req), &header, sector->dst, sector->src, sector->len,
				    sector->tag);
	if (err)
		memzero_explicit(sector->dst, sector->len);
	aead_unmap_sector(sector, enc);
	return err;
}

static void encrypt_pieces(struct sanse_state *state, const struct aead_message *message,
			   struct walk *walk)
{
	u8 tag[SANSE_TAG_SIZE];

	sanse_begin_encryption(state);
	aead_walk_text(walk, message);
	while (walk_next(walk))
		sanse_first_pass(state, walk->dst, walk->src, walk->len);

	sanse_turn(state);

	aead_walk_output(walk, message);
	while (walk_next(walk))
		sanse_second_pass(state, walk->dst, walk->len);
	sanse_finish(state, tag);
	aead_write_tag(message, tag);
}

static int decrypt_pieces(struct sanse_state *state, const struct aead_message *message,
			  struct walk *walk)
{
	u8 tag[SANSE_TAG_SIZE];
	int err;

	aead_read_tag(message, tag);
	sanse_begin_decryption(state, tag);
	aead_walk_text(walk, message);
	while (walk_next(walk))
		sanse_decrypt_piece(state, walk->dst, walk->src, walk->len);
	err = sanse_verify(state);
	if (err)
		aead_wipe_output(message);
	return err;
}

static noinline_for_stack int sanse_crypt_scattered(struct aead_request *req, bool enc)
{
	struct aead_message message;
	struct sanse_state state;
	struct walk walk;
	int err = aead_message_init(&message, req, enc);

	if (err)
		return err;

	sanse_begin(&state, key_of(req), req->iv);
	aead_walk_ad(&walk, &message);
	while (walk_next(&walk))
		sanse_associate(&state, walk.src, walk.len);
	if (!enc)
		return decrypt_pieces(&state, &message, &walk);
	encrypt_pieces(&state, &message, &walk);
	return 0;
}

static int sanse_crypt(struct aead_request *req, bool enc)
{
	struct aead_sector sector __uninitialized;

	if (aead_find_sector(&sector, req, enc))
		return crypt_sector(req, &sector, enc);
	return sanse_crypt_scattered(req, enc);
}

static int sanse_aead_encrypt(struct aead_request *req)
{
	return sanse_crypt(req, true);
}

static int sanse_aead_decrypt(struct aead_request *req)
{
	return sanse_crypt(req, false);
}

#define SANSE(backend, name, driver_name)					\
	AEAD_DRIVER(backend, name, driver_name, 1, sizeof(struct sanse_key)),	\
	.aead.ivsize = SANSE_NONCE_SIZE,					\
	.aead.maxauthsize = SANSE_TAG_SIZE,					\
	.aead.setkey = sanse_aead_setkey,					\
	.aead.setauthsize = sanse_aead_setauthsize,				\
	.aead.encrypt = sanse_aead_encrypt,					\
	.aead.decrypt = sanse_aead_decrypt

#define ALGORITHMS(row) \
	row(XYMMER_BACKENDS, SANSE, "sanse(xymmer)", "sanse(xymmer-", ")", VECTORS(sanse))

/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("Xymmer-SANSE authenticated cipher");
MODULE_LICENSE("GPL");
