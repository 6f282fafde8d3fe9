/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mysterion-128, from "Improving the Security and Efficiency of Block Ciphers
 * based on LS-Designs" by Journault, Standaert and Varici.  The paper leaves the
 * byte order and the round constants open; ours are those of the implementation
 * by Daan Sprenkels and Jordi Riemens.
 *
 * Byte 4b + i of a block is row i of sub-block b.  Column c of a sub-block has
 * bit 7 - c of each row, and is an element of GF(16) modulo x^4 + x + 1 in which
 * row 0 is the coefficient of x^3.
 *
 * Data may have any alignment, and @dst is @src or does not overlap it.
 */
#ifndef LIB_MYSTERION_H
#define LIB_MYSTERION_H

#include "../../arch/backends.h"

#define MYSTERION_KEY_SIZE	16
#define MYSTERION_BLOCK_SIZE	16
#define MYSTERION_ROUNDS	12

#define MYSTERION_SUB_BLOCKS	4
#define MYSTERION_ROWS		4
#define MYSTERION_COLUMNS	8
#define MYSTERION_SLICES	(MYSTERION_ROWS * MYSTERION_COLUMNS)

/**
 * struct mysterion_key - a key for one block at a time; wipe it after use
 * @rows: what is added at the start and after each round, as mysterion.c's rows
 */
struct mysterion_key {
	u32 rows[MYSTERION_ROUNDS + 1][MYSTERION_ROWS];
};

/**
 * struct mysterion_ecb_key - a key for many blocks at a time; wipe it after use
 * @single: the key for blocks that are too few for a batch
 * @slices: the same round keys, as a lane of batch.h's slices
 * @backend: the one to use where the context allows it
 */
struct mysterion_ecb_key {
	struct mysterion_key single;
	u32 slices[MYSTERION_ROUNDS + 1][MYSTERION_SLICES];
	enum backend backend;
};

/* Both give -EINVAL, and leave @key alone, unless @len is 16. */
int mysterion_setkey(struct mysterion_key *key, const u8 *raw, size_t len);
int mysterion_ecb_setkey(struct mysterion_ecb_key *key, const u8 *raw, size_t len,
			 enum backend backend);

void mysterion_encrypt(const struct mysterion_key *key, u8 *dst, const u8 *src);
void mysterion_decrypt(const struct mysterion_key *key, u8 *dst, const u8 *src);

/* Encrypt, or else decrypt, any number of blocks, each by itself. */
void mysterion_ecb_crypt(const struct mysterion_ecb_key *key, u8 *dst, const u8 *src,
			 size_t blocks, bool enc);

/* The rest is private to the library. */

#define MYSTERION_GENERIC_BATCH	(2 * sizeof(unsigned long))
#define MYSTERION_SIMD_BATCH	32

/* mysterion_ecb_crypt() in batches alone.  A partial one costs as much as a full one. */
DECLARE_LOOP(MYSTERION_BACKENDS, mysterion_batches, const struct mysterion_ecb_key *key,
	     u8 *dst, const u8 *src, size_t blocks, bool enc);

/* The block that is added after round @r, or at the start if @r is 0 */
void mysterion_round_key(u8 *dst, const u8 *raw, unsigned int r);

#endif /* LIB_MYSTERION_H */
