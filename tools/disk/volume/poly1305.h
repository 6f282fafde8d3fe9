/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Poly1305's polynomial alone, as Adiantum uses it: whole blocks, and no final mask. */
#ifndef VOLUME_POLY1305_H
#define VOLUME_POLY1305_H

#include "../../../port/base.h"

#define POLY1305_BLOCK 16	/* also the size of a key, and of a hash */
#define POLY1305_LIMBS 5

/* Numbers in base 2^26, the lowest limb first */
struct poly1305 {
	u32 r[POLY1305_LIMBS], sum[POLY1305_LIMBS];
};

void poly1305_start(struct poly1305 *poly, const u8 key[POLY1305_BLOCK]);
void poly1305_absorb(struct poly1305 *poly, const u8 *blocks, size_t len);

/* Wipes @poly. */
void poly1305_finish(struct poly1305 *poly, u8 hash[POLY1305_BLOCK]);

#endif /* VOLUME_POLY1305_H */
