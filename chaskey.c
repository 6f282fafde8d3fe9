// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Chaskey MAC as three keyed hashes, which differ only in their rounds:
 * chaskey (8), chaskey12 and chaskey16.  The last is the paper's Chaskey-LTS,
 * under a name without a dash because integritysetup would split it there.
 */
#include <crypto/internal/hash.h>
#include <linux/module.h>

#include "kernel/drivers.h"
#include "lib/chaskey/chaskey.h"
#include "testmgr_vectors.h"

static int chaskey8_setkey(struct crypto_shash *tfm, const u8 *key, unsigned int len)
{
	return chaskey_setkey(crypto_shash_ctx(tfm), key, len, 8);
}

static int chaskey12_setkey(struct crypto_shash *tfm, const u8 *key, unsigned int len)
{
	return chaskey_setkey(crypto_shash_ctx(tfm), key, len, 12);
}

static int chaskey16_setkey(struct crypto_shash *tfm, const u8 *key, unsigned int len)
{
	return chaskey_setkey(crypto_shash_ctx(tfm), key, len, 16);
}

static int chaskey_hash_init(struct shash_desc *desc)
{
	chaskey_init(crypto_shash_ctx(desc->tfm), shash_desc_ctx(desc));
	return 0;
}

static int chaskey_hash_update(struct shash_desc *desc, const u8 *data,
			       unsigned int len)
{
	chaskey_update(crypto_shash_ctx(desc->tfm), shash_desc_ctx(desc), data, len);
	return 0;
}

static int chaskey_hash_final(struct shash_desc *desc, u8 *out)
{
	chaskey_final(crypto_shash_ctx(desc->tfm), shash_desc_ctx(desc), out);
	return 0;
}

static int chaskey_hash_export(struct shash_desc *desc, void *out)
{
	memcpy(out, shash_desc_ctx(desc), sizeof(struct chaskey_state));
	return 0;
}

static int chaskey_hash_import(struct shash_desc *desc, const void *in)
{
	const struct chaskey_state *state = in;

	if (get_unaligned(&state->held) > CHASKEY_BLOCK_SIZE)
		return -EINVAL;
	memcpy(shash_desc_ctx(desc), in, sizeof(*state));
	return 0;
}

#define CHASKEY(backend, name, driver_name)				\
	SHASH_DRIVER(backend, name, driver_name,			\
		     CHASKEY_BLOCK_SIZE, sizeof(struct chaskey_key)),	\
	.shash.digestsize = CHASKEY_TAG_SIZE,				\
	.shash.descsize = sizeof(struct chaskey_state),			\
	.shash.statesize = sizeof(struct chaskey_state),		\
	.shash.init = chaskey_hash_init,				\
	.shash.update = chaskey_hash_update,				\
	.shash.final = chaskey_hash_final,				\
	.shash.export = chaskey_hash_export,				\
	.shash.import = chaskey_hash_import

#define ALGORITHMS(row) \
	row(NO_BACKENDS, CHASKEY, "chaskey", "chaskey-", "", VECTORS(chaskey), \
	    .shash.setkey = chaskey8_setkey) \
	row(NO_BACKENDS, CHASKEY, "chaskey12", "chaskey12-", "", VECTORS(chaskey12), \
	    .shash.setkey = chaskey12_setkey) \
	row(NO_BACKENDS, CHASKEY, "chaskey16", "chaskey16-", "", VECTORS(chaskey16), \
	    .shash.setkey = chaskey16_setkey)

/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
module_drivers(ALGORITHMS);

MODULE_DESCRIPTION("Chaskey MAC with 8, 12 or 16 rounds");
MODULE_LICENSE("GPL");
