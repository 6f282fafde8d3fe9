// SPDX-License-Identifier: GPL-2.0-only
/*
 * Registers a module's drivers, once all have passed their self-tests.
 *
 * testmgr knows none of our names, and reports "passed" for an algorithm that it
 * does not know.  Yet no data may meet an untested driver, and only a registered
 * one can be called through the crypto API.  So each driver first gets a twin,
 * "__NAME", which is internal: no disk or socket can bind to it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/fips.h>
#include <linux/slab.h>

#include "drivers.h"
#include "selftest.h"

static struct crypto_alg *base_of(struct driver *driver)
{
	switch (driver->type) {
	case CRYPTO_ALG_TYPE_AEAD:
		return &driver->aead.base;
	case CRYPTO_ALG_TYPE_SHASH:
		return &driver->shash.base;
	case CRYPTO_ALG_TYPE_SKCIPHER:
		return &driver->skcipher.base;
	default:
		return &driver->cipher;
	}
}

static int register_driver(struct driver *driver)
{
	int err;

	switch (driver->type) {
	case CRYPTO_ALG_TYPE_AEAD:
		err = crypto_register_aead(&driver->aead);
		break;
	case CRYPTO_ALG_TYPE_SHASH:
		err = crypto_register_shash(&driver->shash);
		break;
	case CRYPTO_ALG_TYPE_SKCIPHER:
		err = crypto_register_skcipher(&driver->skcipher);
		break;
	default:
		err = crypto_register_alg(&driver->cipher);
	}
	driver->registered = !err;
	return err;
}

/* Each type's own function does just this. */
static void unregister_driver(struct driver *driver)
{
	if (driver && driver->registered)
		crypto_unregister_alg(base_of(driver));
}

/*
 * A twin stays until its module goes.  Anyone can hold a reference to it for a
 * moment through crypto_user, and only the module's count waits for that.
 */
static int register_twin(struct driver *driver)
{
	const struct crypto_alg *alg = base_of(driver);
	struct crypto_alg *twin;

	driver->twin = kmemdup(driver, sizeof(*driver), GFP_KERNEL);
	if (!driver->twin)
		return -ENOMEM;
	twin = base_of(driver->twin);
	twin->cra_flags |= CRYPTO_ALG_INTERNAL;
	scnprintf(twin->cra_name, CRYPTO_MAX_ALG_NAME, "__%s", alg->cra_name);
	scnprintf(twin->cra_driver_name, CRYPTO_MAX_ALG_NAME, "__%s", alg->cra_driver_name);
	return register_driver(driver->twin);
}

static int test_driver(struct driver *driver)
{
	const char *name = base_of(driver)->cra_driver_name;
	int err;

	/* In FIPS mode, registering from an unsigned module would panic the kernel. */
	if (fips_enabled) {
		pr_err("%s: not approved for FIPS mode\n", name);
		return -EPERM;
	}

	err = driver->vectors ? register_twin(driver) : 0;
	for (unsigned int i = 0; i < driver->vector_count && !err; i++) {
		err = mystrium_selftest(base_of(driver->twin)->cra_driver_name, driver->type,
					driver->vectors, i);
		if (err == -ELIBBAD)
			pr_err("%s: wrong result for test vector %u\n", name, i);
		else if (err)
			pr_err("%s: error %pe for test vector %u\n", name, ERR_PTR(err), i);
	}
	return err;
}

int mystrium_register_drivers(struct driver *drivers, unsigned int count)
{
	int err = 0;

	for (unsigned int i = 0; i < count && !err; i++)
		if (backend_available(drivers[i].backend))
			err = test_driver(&drivers[i]);
	for (unsigned int i = 0; i < count && !err; i++)
		if (backend_available(drivers[i].backend))
			err = register_driver(&drivers[i]);
	if (err)
		mystrium_unregister_drivers(drivers, count);
	return err;
}
EXPORT_PRIVATE(mystrium_register_drivers);

void mystrium_unregister_drivers(struct driver *drivers, unsigned int count)
{
	while (count--) {
		unregister_driver(&drivers[count]);
		unregister_driver(drivers[count].twin);
		kfree(drivers[count].twin);
	}
}
EXPORT_PRIVATE(mystrium_unregister_drivers);

MODULE_DESCRIPTION("Load-time self-tests for Mystrium and its sibling modules");
MODULE_LICENSE("GPL");
