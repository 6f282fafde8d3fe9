/* SPDX-License-Identifier: GPL-2.0-only */
/* Known-answer tests, which every module passes before it registers anything. */
#ifndef KERNEL_SELFTEST_H
#define KERNEL_SELFTEST_H

#include <crypto/skcipher.h>

#include "testvec.h"

/*
 * Run @vecs on each of @algs, which are not registered yet.  Logs the reason
 * for any error: -ELIBBAD for a wrong answer, as in the crypto core,
 * and -EPERM in FIPS mode.
 */
int mystrium_selftest_skciphers(struct skcipher_alg *algs, int nalgs,
				const struct cipher_testvec *vecs, int nvecs);

#endif /* KERNEL_SELFTEST_H */
