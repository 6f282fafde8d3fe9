/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mystrium, a tweakable wide-block cipher: section 8 of the paper, and byte for
 * byte in Documentation/format.md.  Nothing here allocates or sleeps.
 */
#ifndef LIB_MYSTRIUM_H
#define LIB_MYSTRIUM_H

#include "../xymmer/xymmer.h"

#define MYSTRIUM_MIN_KEY_SIZE	MULTIMIX_MIN_KEY_SIZE
#define MYSTRIUM_MAX_KEY_SIZE	MULTIMIX_MAX_KEY_SIZE
#define MYSTRIUM_MIN_TWEAK_SIZE	1
#define MYSTRIUM_MAX_TWEAK_SIZE	63

/* The tweak of a disk sector.  It is Adiantum's size, so IV modes carry over. */
#define MYSTRIUM_IV_SIZE	32

/* A message is a head of two branches, T and U, and a body V that is not empty. */
#define MYSTRIUM_BRANCH_SIZE	64
#define MYSTRIUM_HEAD_SIZE	(2 * MYSTRIUM_BRANCH_SIZE)
#define MYSTRIUM_MIN_SIZE	(MYSTRIUM_HEAD_SIZE + 1)

/* dm-crypt's sector sizes: 512, 1024, 2048 and 4096 */
#define MYSTRIUM_MIN_SECTOR_SIZE	512
#define MYSTRIUM_SECTOR_SIZES		4

/**
 * struct mystrium_length_terms - multimix_length_term() of one length
 * @plain: for a first string
 * @negated: 0 - @plain
 * @tweaked: after a tweak of 32 bytes or more
 * @padded: @tweaked, plus the term of the constant block that ends a sector's tweak
 */
struct mystrium_length_terms {
	struct g512_state plain;
	struct g512_state negated;
	struct g512_state tweaked;
	struct g512_state padded;
};

/**
 * struct mystrium_key - an expanded key, which any number of CPUs may share
 * @narrow: the terms of the branches U and R
 * @multimix: the masks
 * @wide: the terms of all but one branch, for each size of sector
 *
 * Wipe it after use.  arch/sector.h has this layout.
 */
struct mystrium_key {
	struct mystrium_length_terms narrow;
	struct multimix_key multimix;
	struct mystrium_length_terms wide[MYSTRIUM_SECTOR_SIZES];
};

/* As multimix_setkey(). */
int mystrium_setkey(struct mystrium_key *key, const u8 *raw, size_t len,
		    enum backend backend);

/* Whether multimix_extend_key() would speed up a message of @len bytes */
static inline bool mystrium_wants_long_masks(const struct mystrium_key *key, size_t len)
{
	return len > MULTIMIX_STORED_BYTES && !multimix_long_masks(&key->multimix);
}

/*
 * Encrypt or decrypt one message.  @dst is @src or does not overlap it.  Gives
 * -EINVAL, with @dst untouched, if @len or @tweak_len is out of range.  Unless it
 * is @dst, each byte of @src is read once, so it may change during the call.
 */
int mystrium_encrypt_message(const struct mystrium_key *key, u8 *dst, const u8 *src,
			     size_t len, const u8 *tweak, size_t tweak_len);
int mystrium_decrypt_message(const struct mystrium_key *key, u8 *dst, const u8 *src,
			     size_t len, const u8 *tweak, size_t tweak_len);

/* What the rounds hand on to each other.  Private. */
struct mystrium_rounds {
	/* The encoded tweak and then L, adjacent so as to be hashed in one run */
	u8 tweak_and_left[MULTIMIX_PAIR_SIZE + MYSTRIUM_BRANCH_SIZE] __aligned(8);
	u8 right[MYSTRIUM_BRANCH_SIZE] __aligned(8);
	/* Every digest goes to stream.q, where Xymmer's output can start from it. */
	struct xymmer_stream stream;
};

/* A message in progress.  Private. */
struct mystrium_state {
	struct mystrium_rounds rounds;
	struct multimix_state hash;
	const struct mystrium_key *key;
	u8 *head;
	u8 tweak_len;
	bool enc;
};

/*
 * A message that is not contiguous takes two passes over its body, each in
 * pieces of any size:
 *
 *	mystrium_begin()
 *	mystrium_first_pass() for each piece of the input's body, which it copies
 *	mystrium_turn()
 *	mystrium_second_pass() for each piece of that copy, giving the output's body
 *	mystrium_finish(), which wipes @state
 *
 * @head holds the input's first 128 bytes at the start and the output's at the
 * end; leave it alone in between.  @len is that of the whole message.
 * mystrium_begin() fails as mystrium_encrypt_message() does, having changed nothing.
 */
int mystrium_begin(struct mystrium_state *state, const struct mystrium_key *key,
		   u8 head[MYSTRIUM_HEAD_SIZE], size_t len,
		   const u8 *tweak, size_t tweak_len, bool enc);
void mystrium_first_pass(struct mystrium_state *state, u8 *dst, const u8 *src,
			 size_t len);
void mystrium_turn(struct mystrium_state *state);
void mystrium_second_pass(struct mystrium_state *state, u8 *data, size_t len);
void mystrium_finish(struct mystrium_state *state);

#endif /* LIB_MYSTRIUM_H */
