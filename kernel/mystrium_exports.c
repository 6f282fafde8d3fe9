// SPDX-License-Identifier: GPL-2.0-only
/*
 * What xymmer.ko borrows from mystrium.ko.  These are private, and may change.
 *
 * lib/ also builds in user space, so they are here.  checkpatch-ignore: EXPORT_SYMBOL
 */
#include <linux/export.h>

#include "../lib/xymmer/xymmer.h"

EXPORT_SYMBOL_GPL(multimix_setkey);
EXPORT_SYMBOL_GPL(multimix_init);
EXPORT_SYMBOL_GPL(xymmer_update);
EXPORT_SYMBOL_GPL(xymmer_hash_final);
EXPORT_SYMBOL_GPL(xymmer_cipher_init);
EXPORT_SYMBOL_GPL(xymmer_xor);
