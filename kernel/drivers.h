/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A module's drivers: one for each of its algorithms on each of their back ends.
 * The glue lists the algorithms, and module_drivers() makes the rest:
 *
 *	#define ALGORITHMS(row) \
 *		row(GIMLI_BACKENDS, AEAD, "gimli", "gimli-", "", VECTORS(gimli))
 *	module_drivers(ALGORITHMS);
 *
 * A row has the back ends, a macro that fills in a struct driver, the name, the
 * parts of a driver's name before and after the back end's, and any more members.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MACRO_ARG_UNUSED,TRAILING_SEMICOLON
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL,MULTISTATEMENT_MACRO_USE_DO_WHILE
 */
#ifndef KERNEL_DRIVERS_H
#define KERNEL_DRIVERS_H

#include <crypto/internal/aead.h>
#include <crypto/internal/hash.h>
#include <crypto/internal/skcipher.h>

#include "../arch/dispatch.h"
#include "compat.h"
#include "testvec.h"

/**
 * struct driver - one algorithm on one back end
 * @type: CRYPTO_ALG_TYPE_*, which says what the union holds
 * @backend: the back end
 * @vectors: the known answers, or NULL for another name of a driver that has them
 * @vector_count: their number
 * @registered: private
 * @twin: private
 * @aead: what the crypto API gets
 * @cipher: likewise
 * @shash: likewise
 * @skcipher: likewise
 */
struct driver {
	u32 type;
	enum backend backend;
	const void *vectors;
	unsigned int vector_count;
	bool registered;
	struct driver *twin;
	union {
		struct aead_alg aead;
		struct crypto_alg cipher;
		struct shash_alg shash;
		struct skcipher_alg skcipher;
	};
};

static inline enum backend aead_backend(struct crypto_aead *tfm)
{
	return container_of(crypto_aead_alg(tfm), struct driver, aead)->backend;
}

static inline enum backend shash_backend(struct crypto_shash *tfm)
{
	return container_of(crypto_shash_alg(tfm), struct driver, shash)->backend;
}

static inline enum backend skcipher_backend(struct crypto_skcipher *tfm)
{
	return container_of(crypto_skcipher_alg(tfm), struct driver, skcipher)->backend;
}

/*
 * Test the drivers that this CPU can run, and register them in order if all pass.
 * Logs the reason for a failed test: -ELIBBAD for a wrong answer, as in the crypto
 * core, and -EPERM in FIPS mode.
 */
int mystrium_register_drivers(struct driver *drivers, unsigned int count);
void mystrium_unregister_drivers(struct driver *drivers, unsigned int count);

#define DRIVER(TYPE, base, priority, impl, name, driver_name, block_size, context_size)	\
	.type = CRYPTO_ALG_TYPE_##TYPE,							\
	.backend = BACKEND_##impl,							\
	.base.cra_name = name,								\
	.base.cra_driver_name = driver_name,						\
	.base.cra_priority = (priority),						\
	.base.cra_flags = CRYPTO_ALG_TYPE_##TYPE,					\
	.base.cra_blocksize = (block_size),						\
	.base.cra_ctxsize = (context_size),						\
	.base.cra_module = THIS_MODULE

#define AEAD_DRIVER(impl, ...)	   DRIVER(AEAD, aead.base, PRIORITY_##impl, impl, __VA_ARGS__)
#define CIPHER_DRIVER(impl, ...)   DRIVER(CIPHER, cipher, PRIORITY_##impl, impl, __VA_ARGS__)
#define SHASH_DRIVER(impl, ...)	   DRIVER(SHASH, shash.base, PRIORITY_##impl, impl, __VA_ARGS__)
#define SKCIPHER_DRIVER(impl, ...) DRIVER(SKCIPHER, skcipher.base, PRIORITY_##impl, impl, __VA_ARGS__)

#define VECTORS(name) \
	.vectors = name##_tv_template, .vector_count = ARRAY_SIZE(name##_tv_template)

/*
 * The fastest comes first.  Otherwise a volume that is opened while the module
 * loads could bind to a slow driver, and keep it.
 */
#define DRIVER_OF(impl, fill, name, prefix, suffix, ...) \
	{ fill(impl, name, prefix #impl suffix), __VA_ARGS__ },
#define DRIVERS_OF(list, ...) WITH_GENERIC(list, DRIVER_OF, __VA_ARGS__)

#define ALIAS_OF(impl, prefix, suffix) MODULE_ALIAS_CRYPTO(prefix #impl suffix);
#define ALIASES_OF(list, fill, name, prefix, suffix, ...) \
	MODULE_ALIAS_CRYPTO(name); WITH_GENERIC(list, ALIAS_OF, prefix, suffix)

#define module_drivers(algorithms)					\
static struct driver drivers[] = { algorithms(DRIVERS_OF) };		\
									\
static int __init drivers_init(void)					\
{									\
	return mystrium_register_drivers(drivers, ARRAY_SIZE(drivers));	\
}									\
module_init(drivers_init);						\
									\
static void __exit drivers_exit(void)					\
{									\
	mystrium_unregister_drivers(drivers, ARRAY_SIZE(drivers));	\
}									\
module_exit(drivers_exit);						\
									\
algorithms(ALIASES_OF)							\
IMPORT_NAMESPACE("MYSTRIUM")

#endif /* KERNEL_DRIVERS_H */
