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
#include "kernel/stream.h"
#include "lib/xymmer/xymmer.h"
#include "testmgr_vectors.h"

static int xymmer_shash_setkey(struct crypto_shash *tfm, const u8 *key,
			       unsigned int keylen)
{
	return multimix_setkey(crypto_shash_ctx(tfm), key, keylen, shash_backend(tfm));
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
	return multimix_setkey(crypto_skcipher_ctx(tfm), key, keylen, skcipher_backend(tfm));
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

#define HASH(backend, name, driver_name)				\
	SHASH_DRIVER(backend, name, driver_name,			\
		     MULTIMIX_BLOCK_SIZE, sizeof(struct multimix_key)),	\
	.shash.digestsize = XYMMER_DIGEST_SIZE,				\
	.shash.descsize = sizeof(struct multimix_state),		\
	.shash.setkey = xymmer_shash_setkey,				\
	.shash.init = xymmer_shash_init,				\
	.shash.update = xymmer_shash_update,				\
	.shash.final = xymmer_shash_final

#define STREAM(backend, name, driver_name)			\
	SKCIPHER_DRIVER(backend, name, driver_name,		\
			1, sizeof(struct multimix_key)),	\
	.skcipher.min_keysize = MULTIMIX_MIN_KEY_SIZE,		\
	.skcipher.max_keysize = MULTIMIX_MAX_KEY_SIZE,		\
	.skcipher.ivsize = XYMMER_IV_SIZE,			\
	.skcipher.setkey = xymmer_stream_setkey,		\
	.skcipher.encrypt = xymmer_stream_crypt,		\
	.skcipher.decrypt = xymmer_stream_crypt

#define ALGORITHMS(row) \
	row(XYMMER_BACKENDS, HASH, "xymmer", "xymmer-", "", VECTORS(xymmer)) \
	row(XYMMER_BACKENDS, STREAM, "xymmer-stream", "xymmer-stream-", "", VECTORS(xymmer_stream))

/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("Xymmer keyed hash and stream cipher");
MODULE_LICENSE("GPL");
