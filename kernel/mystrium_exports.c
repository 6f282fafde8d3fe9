// SPDX-License-Identifier: GPL-2.0-only
/*
 * What xymmer.ko borrows from mystrium.ko.  These are private, and may change.
 *
 * lib/ also builds in user space, so they are here.
 */
#include "../lib/xymmer/xymmer.h"
#include "compat.h"

EXPORT_PRIVATE(multimix_setkey);
EXPORT_PRIVATE(multimix_init);
EXPORT_PRIVATE(xymmer_update);
EXPORT_PRIVATE(xymmer_hash_final);
EXPORT_PRIVATE(xymmer_cipher_init);
EXPORT_PRIVATE(xymmer_xor);
