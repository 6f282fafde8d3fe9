/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer-SANSE, an authenticated cipher that is safe when a nonce repeats: byte
 * for byte in Documentation/format.md.
 *
 * Nothing here allocates or sleeps.  @dst is @src or does not overlap it.  Unless
 * it is @dst, each byte of @src is read once, so it may change during a call.
 *
 * After -EBADMSG the output is not authentic, and the caller must wipe it.
 */
#ifndef LIB_SANSE_H
#define LIB_SANSE_H

#include "../xymmer/xymmer.h"

#define SANSE_NONCE_SIZE	16
#define SANSE_TAG_SIZE		16

/* dm-crypt's requests have this much associated data, and 512 to 4096 bytes of text. */
#define SANSE_SECTOR_AD_SIZE	24
#define SANSE_MIN_SECTOR_SIZE	512
#define SANSE_SECTOR_SIZES	4

/**
 * struct sanse_key - an expanded key, which any number of CPUs may share
 * @multimix: Xymmer's
 * @sector_ends: what the end of each size of sector adds to its digest
 */
struct sanse_key {
	struct multimix_key multimix;
	struct g512_state sector_ends[SANSE_SECTOR_SIZES];
};

/* As multimix_setkey(). */
int sanse_setkey(struct sanse_key *key, const u8 *raw, size_t len, enum backend backend);

/* All that is authenticated but not encrypted */
struct sanse_header {
	const u8 *nonce;
	const u8 *ad;
	size_t ad_len;
};

void sanse_encrypt(const struct sanse_key *key, const struct sanse_header *header,
		   u8 *dst, const u8 *src, size_t len, u8 tag[SANSE_TAG_SIZE]);
int sanse_decrypt(const struct sanse_key *key, const struct sanse_header *header,
		  u8 *dst, const u8 *src, size_t len, const u8 tag[SANSE_TAG_SIZE]);

/* A message in progress.  Private. */
struct sanse_state {
	struct multimix_state header;
	struct multimix_state text;
	struct xymmer_stream stream;
	u8 tag[SANSE_TAG_SIZE] __aligned(8);
	u8 right_tag[SANSE_TAG_SIZE];	/* as secret as a key, if @tag is forged */
	const struct multimix_key *key;
};

/*
 * A message that is not contiguous goes in pieces of any size.  After
 * sanse_begin(), and sanse_associate() for each piece of associated data:
 *
 *	sanse_begin_encryption()		sanse_begin_decryption()
 *	sanse_first_pass(), which copies	sanse_decrypt_piece()
 *	sanse_turn()				sanse_verify()
 *	sanse_second_pass() on that copy
 *	sanse_finish()
 *
 * The last call of each wipes @state.
 */
void sanse_begin(struct sanse_state *state, const struct sanse_key *key,
		 const u8 nonce[SANSE_NONCE_SIZE]);
void sanse_associate(struct sanse_state *state, const u8 *ad, size_t len);

void sanse_begin_encryption(struct sanse_state *state);
void sanse_first_pass(struct sanse_state *state, u8 *dst, const u8 *src, size_t len);
void sanse_turn(struct sanse_state *state);
void sanse_second_pass(struct sanse_state *state, u8 *data, size_t len);
void sanse_finish(struct sanse_state *state, u8 tag[SANSE_TAG_SIZE]);

void sanse_begin_decryption(struct sanse_state *state, const u8 tag[SANSE_TAG_SIZE]);
void sanse_decrypt_piece(struct sanse_state *state, u8 *dst, const u8 *src, size_t len);
int sanse_verify(struct sanse_state *state);

#endif /* LIB_SANSE_H */
