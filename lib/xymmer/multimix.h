/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Multimix, the keyed hash of a sequence of strings: section 5 of the paper.
 * Its digest is secret, and is only ever used inside Xymmer and Mystrium.
 */
#ifndef LIB_XYMMER_MULTIMIX_H
#define LIB_XYMMER_MULTIMIX_H

#include "loops.h"

#define MULTIMIX_MIN_KEY_SIZE	32
#define MULTIMIX_MAX_KEY_SIZE	63

/* A key stores the masks for the largest disk sector, with a pair before it and one after. */
#define MULTIMIX_STORED_BYTES	4096
#define MULTIMIX_STORED_PAIRS	(MULTIMIX_STORED_BYTES / MULTIMIX_PAIR_SIZE + 2)

/* It may be given those for 64 KiB, and for the block that holds their length. */
#define MULTIMIX_LONG_PAIRS	(65536 / MULTIMIX_PAIR_SIZE + 1)

/**
 * struct multimix_long_masks - what spares long inputs the making of their masks
 * @masks: those that follow the key's own
 * @later_masks: the state of G512 that gives the masks after these
 */
struct multimix_long_masks {
	struct multimix_masks masks[MULTIMIX_LONG_PAIRS - MULTIMIX_STORED_PAIRS];
	struct g512_state later_masks;
};

/**
 * struct multimix_key - an expanded key, which any number of CPUs may share
 * @masks: the first masks
 * @later_masks: the state of G512 that gives the masks after those
 * @long_masks: NULL until multimix_extend_key()
 * @backend: the one to use where the context allows it
 *
 * G512 is invertible, so every part of this is as secret as the key.
 */
struct multimix_key {
	struct multimix_masks masks[MULTIMIX_STORED_PAIRS];
	struct g512_state later_masks;
	const struct multimix_long_masks *long_masks;
	enum backend backend;
};

/**
 * struct multimix_state - a hash in progress, and as secret as the key
 * @sum: the terms of all whole pairs so far
 * @later_masks: the next masks, once the stored ones have run out
 * @position: bytes of encoded input so far
 * @string_start: the position at which the current string began
 * @partial: the last position % 64 bytes
 * @extended: whether the key had its long masks when the hash began
 */
struct multimix_state {
	struct g512_state sum;
	struct g512_state later_masks;
	u64 position;
	u64 string_start;
	u8 partial[MULTIMIX_PAIR_SIZE] __aligned(8);
	u8 extended;
};

/*
 * Expand a key of 32 to 63 bytes.  The CPU must be able to run @backend.
 * Any other length gives -EINVAL and leaves @key alone.
 */
int multimix_setkey(struct multimix_key *key, const u8 *raw, size_t len,
		    enum backend backend);

/*
 * Fill @room and give it to @key, while any number of hashes may be using that.
 * It changes no result.  The caller keeps setkey and other callers out, and wipes
 * @room once @key has been set anew or is no longer used.
 */
void multimix_extend_key(struct multimix_key *key, struct multimix_long_masks *room);

static inline const struct multimix_long_masks *multimix_long_masks(const struct multimix_key *key)
{
	/*
	 * Pairs with the release in multimix_extend_key().  The masks are read only
	 * through this pointer, so the dependency orders them without a barrier.
	 */
	return READ_ONCE(key->long_masks);
}

void multimix_init(const struct multimix_key *key, struct multimix_state *state);

/* Append to the current string. */
void multimix_update(const struct multimix_key *key, struct multimix_state *state,
		     const u8 *data, size_t len, enum backend backend);

/* The same, while copying @src to @dst.  Each byte of @src is read once. */
void multimix_copy_and_update(const struct multimix_key *key,
			      struct multimix_state *state, u8 *dst, const u8 *src,
			      size_t len, enum backend backend);

/* End the current string, which may be empty, and start the next. */
void multimix_end_string(const struct multimix_key *key,
			 struct multimix_state *state, enum backend backend);

/* The digest so far.  Call it straight after multimix_end_string(). */
void multimix_digest(const struct multimix_key *key,
		     const struct multimix_state *state, struct g512_state *digest);

/*
 * What ending a string of @len bytes that began at position @start adds to a
 * digest.  Both are multiples of 32, so the term does not depend on the string.
 * @start + @len is at most MULTIMIX_STORED_BYTES.
 */
void multimix_length_term(const struct multimix_key *key, size_t start,
			  size_t len, struct g512_state *term);

/*
 * The stored masks from pair number @index of the input on, or NULL if there are
 * none.  Lowers @pairs to the number that lie side by side.
 */
static __always_inline const struct multimix_masks *
multimix_stored_masks(const struct multimix_key *key, const struct multimix_state *state,
		      u64 index, size_t *pairs)
{
	const struct multimix_long_masks *more;

	if (index < MULTIMIX_STORED_PAIRS) {
		*pairs = min_t(size_t, *pairs, MULTIMIX_STORED_PAIRS - index);
		return &key->masks[index];
	}

	/* An imported state may claim anything, so ask the key too. */
	more = state->extended ? multimix_long_masks(key) : NULL;
	if (!more || index >= MULTIMIX_LONG_PAIRS)
		return NULL;
	*pairs = min_t(size_t, *pairs, MULTIMIX_LONG_PAIRS - index);
	return &more->masks[index - MULTIMIX_STORED_PAIRS];
}

/* The same from the state's position on, or NULL if that is within a pair */
static __always_inline const struct multimix_masks *
multimix_next_masks(const struct multimix_key *key, const struct multimix_state *state,
		    size_t *pairs)
{
	if (state->position % MULTIMIX_PAIR_SIZE)
		return NULL;
	return multimix_stored_masks(key, state, state->position / MULTIMIX_PAIR_SIZE, pairs);
}

/* ValueLengthEncode() of a string of at most 63 bytes, filled up with zeros. */
static __always_inline void multimix_encode_short(u8 out[MULTIMIX_PAIR_SIZE],
						  const u8 *string, size_t len)
{
	memcpy(out, string, len);
	memset(out + len, 0, MULTIMIX_PAIR_SIZE - len);
	out[len] = len;
}

#endif /* LIB_XYMMER_MULTIMIX_H */
