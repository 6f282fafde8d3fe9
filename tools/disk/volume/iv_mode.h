/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How dm-crypt turns a sector's number into its IV. */
#ifndef VOLUME_IV_MODE_H
#define VOLUME_IV_MODE_H

#include "../../../include/mystrium.h"
#include "../../../port/base.h"

/*
 * These are all that work with our ciphers.  essiv, eboiv and elephant are made for a
 * block cipher, and lmk and tcw undo their tricks only on CBC.  A random IV is stored with a tag.
 */
enum iv_mode { IV_PLAIN64, IV_PLAIN, IV_PLAIN64BE, IV_BENBI, IV_NULL, IV_RANDOM, IV_MODES };

#define MAX_IV_SIZE MYSTRIUM_TWEAK_KERNEL

const char *iv_mode_name(enum iv_mode mode);

/* @block_size is the one that the cipher's driver declares. */
void make_iv(enum iv_mode mode, u64 number, size_t block_size, u8 *iv, size_t iv_size);

#endif /* VOLUME_IV_MODE_H */
