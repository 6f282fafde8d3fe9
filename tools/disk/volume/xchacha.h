/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adiantum's stream cipher. */
#ifndef VOLUME_XCHACHA_H
#define VOLUME_XCHACHA_H

#include "../../../port/base.h"

#define XCHACHA_KEY_SIZE	32
#define XCHACHA_NONCE_SIZE	24

/* XOR the start of the keystream into @data. */
void xchacha_xor(const u8 key[XCHACHA_KEY_SIZE], const u8 nonce[XCHACHA_NONCE_SIZE],
		 unsigned int rounds, u8 *data, size_t len);

#endif /* VOLUME_XCHACHA_H */
