/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chaskey, from "Chaskey: a Lightweight MAC Algorithm for Microcontrollers" by
 * Mouha, Mennink, Van Herrewege, Watanabe, Preneel and Verbauwhede.  A message
 * is one serial chain of 32-bit operations, so there is no SIMD code.
 */
#ifndef LIB_CHASKEY_H
#define LIB_CHASKEY_H

#include "../../port/base.h"

#define CHASKEY_KEY_SIZE	16
#define CHASKEY_BLOCK_SIZE	16
#define CHASKEY_TAG_SIZE	16
#define CHASKEY_WORDS		4

/**
 * struct chaskey_key - an expanded key; wipe it after use
 * @k: the key K
 * @k1: the subkey for a whole last block
 * @k2: the subkey for a padded one
 * @rounds: 8, 12 or 16
 */
struct chaskey_key {
	u32 k[CHASKEY_WORDS];
	u32 k1[CHASKEY_WORDS];
	u32 k2[CHASKEY_WORDS];
	unsigned int rounds;
};

/**
 * struct chaskey_state - a message in progress, and as secret as the key
 * @v: the chaining value
 * @block: the latest bytes, held back until it is known whether they are the last
 * @held: how many of those there are, up to a whole block
 */
struct chaskey_state {
	u32 v[CHASKEY_WORDS];
	u8 block[CHASKEY_BLOCK_SIZE];
	unsigned int held;
};

/* Gives -EINVAL, and leaves @key alone, unless @len is 16 and @rounds 8, 12 or 16. */
int chaskey_setkey(struct chaskey_key *key, const u8 *raw, size_t len,
		   unsigned int rounds);

void chaskey_init(const struct chaskey_key *key, struct chaskey_state *state);
void chaskey_update(const struct chaskey_key *key, struct chaskey_state *state,
		    const u8 *data, size_t len);

/* Wipes @state.  A shorter tag is the first bytes of this one. */
void chaskey_final(const struct chaskey_key *key, struct chaskey_state *state,
		   u8 tag[CHASKEY_TAG_SIZE]);

/* For each of @blocks blocks at @data: @v = permutation(@v ^ block) */
void chaskey_blocks(u32 v[CHASKEY_WORDS], const u8 *data, size_t blocks,
		    unsigned int rounds);

#endif /* LIB_CHASKEY_H */
