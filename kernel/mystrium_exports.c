// SPDX-License-Identifier: GPL-2.0-only
/*
 * What xymmer.ko and xymmer_sanse.ko borrow from mystrium.ko.  These are private,
 * and may change.
 *
 * lib/ also builds in user space, so they are here.
 */
#include "../lib/sanse/sanse.h"
#include "../lib/xymmer/xymmer.h"
#include "compat.h"

EXPORT_PRIVATE(multimix_setkey);
EXPORT_PRIVATE(multimix_init);
EXPORT_PRIVATE(xymmer_update);
EXPORT_PRIVATE(xymmer_hash_final);
EXPORT_PRIVATE(xymmer_cipher_init);
EXPORT_PRIVATE(xymmer_xor);

EXPORT_PRIVATE(sanse_setkey);
EXPORT_PRIVATE(sanse_encrypt);
EXPORT_PRIVATE(sanse_decrypt);
EXPORT_PRIVATE(sanse_begin);
EXPORT_PRIVATE(sanse_associate);
EXPORT_PRIVATE(sanse_begin_encryption);
EXPORT_PRIVATE(sanse_first_pass);
EXPORT_PRIVATE(sanse_turn);
EXPORT_PRIVATE(sanse_second_pass);
EXPORT_PRIVATE(sanse_finish);
EXPORT_PRIVATE(sanse_begin_decryption);
EXPORT_PRIVATE(sanse_decrypt_piece);
EXPORT_PRIVATE(sanse_verify);
