// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Chaskey MAC as three keyed hashes, which differ only in their rounds:
 * chaskey (8), chaskey12 and chaskey16.  The last is the paper's Chaskey-LTS,
 * under a name without a dash because integritysetup would split it there.
 */
#include <crypto/internal/hash.h>
#include <linux/module.h>

#include "kernel/drivers.h"
#include "kernel/selftest.h"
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

#define CHASKEY_ALG(name, setkey_fn) {					\
	.base.cra_name		= name,					\
	.base.cra_driver_name	= name "-generic",			\
	.base.cra_priority	= GENERIC_PRIORITY,			\
	.base.cra_blocksize	= CHASKEY_BLOCK_SIZE,			\
	.base.cra_ctxsize	= sizeof(struct chaskey_key),		\
	.base.cra_module	= THIS_MODULE,				\
	.digestsize		= CHASKEY_TAG_SIZE,			\
	.descsize		= sizeof(struct chaskey_state),		\
	.statesize		= sizeof(struct chaskey_state),		\
	.setkey			= setkey_fn,				\
	.init			= chaskey_hash_init,			\
	.update			= chaskey_hash_update,			\
	.final			= chaskey_hash_final,			\
	.export			= chaskey_hash_export,			\
	.import			= chaskey_hash_import,			\
}

static struct shash_alg algs[] = {
	CHASKEY_ALG("chaskey", chaskey8_setkey),
	CHASKEY_ALG("chaskey12", chaskey12_setkey),
	CHASKEY_ALG("chaskey16", chaskey16_setkey),
};

static int __init chaskey_module_init(void)
{
	return selftest(shashes, &algs[0], 1, chaskey_tv_template) ?:
	       selftest(shashes, &algs[1], 1, chaskey12_tv_template) ?:
	       selftest(shashes, &algs[2], 1, chaskey16_tv_template) ?:
	       crypto_register_shashes(algs, ARRAY_SIZE(algs));
}

static void __exit chaskey_module_exit(void)
{
	crypto_unregister_shashes(algs, ARRAY_SIZE(algs));
}

module_init(chaskey_module_init);
module_exit(chaskey_module_exit);

MODULE_DESCRIPTION("Chaskey MAC with 8, 12 or 16 rounds");
MODULE_LICENSE("GPL");
MODULE_ALIAS_CRYPTO("chaskey");
MODULE_ALIAS_CRYPTO("chaskey-generic");
MODULE_ALIAS_CRYPTO("chaskey12");
MODULE_ALIAS_CRYPTO("chaskey12-generic");
MODULE_ALIAS_CRYPTO("chaskey16");
MODULE_ALIAS_CRYPTO("chaskey16-generic");
