// SPDX-License-Identifier: GPL-2.0-or-later
/* From a passphrase to the key of a plain volume. */
#include "plain_key.h"

bool is_no_hash(const char *hash)
{
	return !strcmp(hash, "plain");
}

bool derive_plain_key(const char *hash, const struct secret *passphrase, struct secret *key)
{
	struct crypt_params_plain params = { .hash = hash };
	struct crypt_device *cd;
	bool done;

	/* cryptsetup's command line does this one itself; its library refuses to pad. */
	if (is_no_hash(hash)) {
		memset(key->data, 0, key->len);
		memcpy(key->data, passphrase->data, min_t(size_t, passphrase->len, key->len));
		return true;
	}

	if (crypt_init(&cd, NULL))
		return false;
	/* This formats nothing: a plain volume has no header, and here no device. */
	done = !crypt_format(cd, CRYPT_PLAIN, "mystrium", "cbc-plain", NULL, NULL, key->len,
			     &params) &&
	       crypt_volume_key_get(cd, CRYPT_ANY_SLOT, key->data, &key->len,
				    passphrase->data, passphrase->len) >= 0;
	crypt_free(cd);
	return done;
}
