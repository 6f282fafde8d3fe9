/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stream cipher CryptMT3, on plain buffers. */
#ifndef LIB_CRYPTMT3_H
#define LIB_CRYPTMT3_H

#include "../../arch/backends.h"

/* A key or an IV is 1 to 16 whole rows. */
#define CRYPTMT3_ROW_SIZE	16
#define CRYPTMT3_MAX_SIZE	256

#define CRYPTMT3_LANES		4
#define CRYPTMT3_STATE_ROWS	156

struct cryptmt3_key {
	u8 bytes[CRYPTMT3_MAX_SIZE];
	unsigned int size;
	enum backend backend;
};

/**
 * struct cryptmt3_state - a position in a keystream; too large for a kernel stack
 * @x: while booting, the rows of X so far and then the live rows of R; after
 *	that, from x[1] on, a ring of the latest rows of X
 * @y: the filter's memory
 * @a: the booter's accumulator
 * @r: the last two rows of R
 * @height: H, the number of live rows of R, or 0 once the booter is done
 * @next: where in @x, or in the ring, the next row of X goes
 * @spare: a row of keystream, whose last @spare_len bytes are still unused
 * @spare_len: see @spare
 * @backend: as in the key
 */
struct cryptmt3_state {
	u32 x[1 + CRYPTMT3_STATE_ROWS][CRYPTMT3_LANES];
	u32 y[CRYPTMT3_LANES];
	u32 a[CRYPTMT3_LANES];
	u32 r[2][CRYPTMT3_LANES];
	unsigned int height;
	unsigned int next;
	u8 spare[CRYPTMT3_ROW_SIZE];
	unsigned int spare_len;
	enum backend backend;
};

/* -EINVAL for a bad size.  The CPU must be able to run @backend. */
int cryptmt3_setkey(struct cryptmt3_key *key, const u8 *raw, size_t size, enum backend backend);

/*
 * Start the keystream of @iv; -EINVAL for a bad size.  The sizes are not bound
 * into the state, so keep to one IV size for each key.  The caller wipes @state.
 */
int cryptmt3_init(const struct cryptmt3_key *key, struct cryptmt3_state *state,
		  const u8 *iv, size_t iv_size);

/* @dst = @src ^ the next @len bytes of keystream.  @dst is @src or does not overlap it. */
void cryptmt3_xor(struct cryptmt3_state *state, u8 *dst, const u8 *src, size_t len);

#endif /* LIB_CRYPTMT3_H */
