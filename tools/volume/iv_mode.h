/* SPDX-License-Identifier: GPL-2.0-only */
/* How dm-crypt turns a sector's number into its tweak. */
#ifndef VOLUME_IV_MODE_H
#define VOLUME_IV_MODE_H

#include "../../include/mystrium.h"
#include "../../port/base.h"

/*
 * These are all that work.  essiv, eboiv and elephant need a block cipher, random
 * needs dm-integrity, and lmk and tcw undo their tricks only on CBC.
 */
enum iv_mode { IV_PLAIN64, IV_PLAIN, IV_PLAIN64BE, IV_BENBI, IV_NULL, IV_MODES };

const char *iv_mode_name(enum iv_mode mode);
void make_tweak(enum iv_mode mode, u64 number, u8 tweak[MYSTRIUM_TWEAK_KERNEL]);

#endif /* VOLUME_IV_MODE_H */
