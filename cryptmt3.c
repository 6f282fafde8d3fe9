// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stream cipher CryptMT3, with a key of 16 to 256 bytes in steps of 16.
 *
 * A skcipher has one IV size, and ours is the smallest.  The state is too large
 * for the stack, so it is the request's context.
 */
#include <linux/module.h>

#include "kernel/drivers.h"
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
			       skcipher_backend(tfm));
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

#define CRYPTMT3(backend, name, driver_name)			\
	SKCIPHER_DRIVER(backend, name, driver_name,		\
			1, sizeof(struct cryptmt3_key)),	\
	.skcipher.min_keysize = CRYPTMT3_ROW_SIZE,		\
	.skcipher.max_keysize = CRYPTMT3_MAX_SIZE,		\
	.skcipher.ivsize = CRYPTMT3_IV_SIZE,			\
	.skcipher.init = cryptmt3_init_tfm,			\
	.skcipher.setkey = cryptmt3_skcipher_setkey,		\
	.skcipher.encrypt = cryptmt3_crypt,			\
	.skcipher.decrypt = cryptmt3_crypt

#define ALGORITHMS(row) \
	row(CRYPTMT3_BACKENDS, CRYPTMT3, "cryptmt3", "cryptmt3-", "", VECTORS(cryptmt3))

module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("CryptMT3 stream cipher");
MODULE_LICENSE("GPL");
