/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gimli-Cipher and Gimli-Hash, as submitted to NIST by Bernstein et al. in
 * September 2019 (gimli24v1).  Both are one sponge:
 *
 *	hash:		gimli_hash_init(), gimli_absorb()..., gimli_final()
 *	encryption:	gimli_aead_init(), gimli_absorb()..., gimli_end_ad(),
 *			gimli_encrypt()..., gimli_final() for the tag
 *	decryption:	the same with gimli_decrypt()... and gimli_verify()
 *
 * Input may come in any pieces and with any alignment, and @dst is @src or does
 * not overlap it.  @wanted is the back end to use where the context allows it,
 * and the CPU must be able to run it.  It never changes a result.
 */
#ifndef LIB_GIMLI_H
#define LIB_GIMLI_H

#include "../../arch/dispatch.h"

#define GIMLI_STATE_SIZE	48
#define GIMLI_RATE		16
#define GIMLI_KEY_SIZE		32
#define GIMLI_NONCE_SIZE	16
#define GIMLI_TAG_SIZE		16
#define GIMLI_DIGEST_SIZE	32

/**
 * struct gimli_state - a message in progress; copy it freely
 * @s: three rows of four little-endian words; the first row is the rate
 * @pos: the place of the next byte, modulo the rate, so that no value is unsafe
 */
struct gimli_state {
	u8 s[GIMLI_STATE_SIZE];
	u32 pos;
};

/*
 * @l is 0 for the XOF, whose first GIMLI_DIGEST_SIZE bytes are Gimli-Hash.  For
 * Gimli-Hash_l it is the length that will be passed to gimli_final().
 */
void gimli_hash_init(struct gimli_state *state, u32 l);

void gimli_aead_init(struct gimli_state *state, const u8 key[GIMLI_KEY_SIZE],
		     const u8 nonce[GIMLI_NONCE_SIZE], enum backend wanted);

/* Take in a message to hash, or associated data. */
void gimli_absorb(struct gimli_state *state, const u8 *src, size_t len, enum backend wanted);

/* Call this once, also if there is no associated data. */
void gimli_end_ad(struct gimli_state *state, enum backend wanted);

void gimli_encrypt(struct gimli_state *state, u8 *dst, const u8 *src, size_t len,
		   enum backend wanted);

/* The caller must wipe the plaintext, unread, if gimli_verify() then fails. */
void gimli_decrypt(struct gimli_state *state, u8 *dst, const u8 *src, size_t len,
		   enum backend wanted);

/* Write a digest of any length, or the tag.  Wipes @state. */
void gimli_final(struct gimli_state *state, u8 *out, size_t len, enum backend wanted);

/* Gives 0 or -EBADMSG, in constant time.  Wipes @state. */
int gimli_verify(struct gimli_state *state, const u8 tag[GIMLI_TAG_SIZE], enum backend wanted);

/*
 * The inner loop: all that a back end has to provide.  For each of @blocks blocks of
 * @src, at least one: XOR it into the rate; store the rate to @dst unless that is
 * NULL; if @decrypt, which needs a @dst, replace the rate with the block; permute.
 */
DECLARE_LOOP(GIMLI_BACKENDS, gimli_blocks, u8 s[GIMLI_STATE_SIZE], u8 *dst, const u8 *src,
	     size_t blocks, bool decrypt);

#endif /* LIB_GIMLI_H */
