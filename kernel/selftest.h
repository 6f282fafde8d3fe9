/* SPDX-License-Identifier: GPL-2.0-only */
/* Known-answer tests, which every module passes before it registers anything. */
#ifndef KERNEL_SELFTEST_H
#define KERNEL_SELFTEST_H

#include <crypto/aead.h>
#include <crypto/internal/hash.h>
#include <crypto/skcipher.h>

#include "testvec.h"

/*
 * Run the array @vecs on each of the @count drivers at @algs, which are not
 * registered yet.  Logs the reason for any error: -ELIBBAD for a wrong answer,
 * as in the crypto core, and -EPERM in FIPS mode.
 */
#define selftest(type, algs, count, vecs) \
	mystrium_selftest_##type(algs, count, vecs, ARRAY_SIZE(vecs))

int mystrium_selftest_aeads(struct aead_alg *algs, int count,
			    const struct aead_testvec *vecs, int nvecs);
int mystrium_selftest_ciphers(struct crypto_alg *algs, int count,
			      const struct cipher_testvec *vecs, int nvecs);
int mystrium_selftest_shashes(struct shash_alg *algs, int count,
			      const struct hash_testvec *vecs, int nvecs);
int mystrium_selftest_skciphers(struct skcipher_alg *algs, int count,
				const struct cipher_testvec *vecs, int nvecs);

#endif /* KERNEL_SELFTEST_H */
