/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The booter, the mother generator and the filter of CryptMT3, from "CryptMT
 * Stream Cipher Version 3" by Matsumoto, Saito, Nishimura and Hagita.  They are
 * compiled twice: on scalars in cryptmt3.c, and in vector.c.
 *
 * The filter is one serial chain of multiplications.  So each row of X is made
 * just before it is filtered, which fills the chain's gaps, and spares a short
 * message the rows that it does not use.
 */
#ifndef LIB_CRYPTMT3_LOOPS_H
#define LIB_CRYPTMT3_LOOPS_H

#include "row.h"

/* X[n + 156] depends on X[n], X[n + MIDDLE] and X[n + 155]. */
#define MIDDLE	108

/*
 * Encrypt @rows rows of data, each of which takes two rows of X from @state->next
 * on.  They must end within the first CRYPTMT3_STATE_ROWS.  The caller advances
 * @state->next.
 */
DECLARE_LOOP(CRYPTMT3_BACKENDS, cryptmt3_xor_rows, struct cryptmt3_state *state, u8 *dst,
	     const u8 *src, size_t rows);

/* 2ab + a + b, arranged so that @a is needed last */
static __always_inline struct row mul(struct row a, struct row b)
{
	return add(times(a, or(shl(b, 1), all(1))), b);
}

struct booter {
	struct row a;
	struct row previous, last;	/* R[j + H - 2] and R[j + H - 1] */
};

static __always_inline struct booter load_booter(const struct cryptmt3_state *state)
{
	return (struct booter){ load(state->a), load(state->r[0]), load(state->r[1]) };
}

static __always_inline void store_booter(struct cryptmt3_state *state, const struct booter *b)
{
	store(state->a, b->a);
	store(state->r[0], b->previous);
	store(state->r[1], b->last);
}

/* Take R[j], leave R[j + H] in @b->last, and return the step's output. */
static __always_inline struct row boot(struct booter *b, struct row oldest)
{
	struct row out = add(oldest, b->previous);

	b->a = mul(xor(pick(b->last, 3, 2, 0, 1), shr(b->last, 11)), b->a);
	b->previous = b->last;
	b->last = sub(xor(pick(out, 3, 0, 1, 2), shr(out, 13)), b->a);
	return out;
}

/* The mother generator's next row */
static __always_inline struct row recur(struct row oldest, struct row middle, struct row last)
{
	struct row mask = ROW(0xffdfafdf, 0xf5dabfff, 0xffdbffff, 0xef7bffff);

	return xor(xor(pick(oldest, 1, 2, 3, 0), and(last, mask)),
		   xor(pick(middle, 1, 3, 0, 2), shr64_3(middle)));
}

static __always_inline struct row filter(struct row y, struct row x)
{
	return mul(xor(y, shr(pick(y, 1, 2, 3, 0), 1)), x);
}

static __always_inline void xor_booter_rows(struct cryptmt3_state *state, u8 *dst,
					    const u8 *src, size_t rows)
{
	u32 (*x)[CRYPTMT3_LANES] = &state->x[state->next];
	size_t height = state->height;
	struct booter b = load_booter(state);
	struct row y = load(state->y);

	for (; rows; rows--, x += 2, src += CRYPTMT3_ROW_SIZE, dst += CRYPTMT3_ROW_SIZE) {
		struct row first, second, low;

		first = boot(&b, load(x[0]));
		store(x[0], first);
		low = filter(y, first);
		second = boot(&b, load(x[1]));
		store(x[1], second);
		y = filter(low, second);
		xor_bytes(dst, src, fold(low, y));

		/* The last H rows of R are never anyone's R[j]. */
		if (x < &state->x[CRYPTMT3_STATE_ROWS - height]) {
			store(x[height], b.previous);
			store(x[height + 1], b.last);
		}
	}
	store_booter(state, &b);
	store(state->y, y);
}

static __always_inline void xor_mother_rows(struct cryptmt3_state *state, u8 *dst,
					    const u8 *src, size_t rows)
{
	u32 (*ring)[CRYPTMT3_LANES] = &state->x[1];
	u32 (*x)[CRYPTMT3_LANES] = &ring[state->next];
	u32 (*middle)[CRYPTMT3_LANES] = &ring[(state->next + MIDDLE) % CRYPTMT3_STATE_ROWS];
	struct row last = load(ring[(state->next ?: CRYPTMT3_STATE_ROWS) - 1]);
	struct row y = load(state->y);

	for (; rows; rows--, x += 2, src += CRYPTMT3_ROW_SIZE, dst += CRYPTMT3_ROW_SIZE) {
		struct row low;

		last = recur(load(x[0]), load(middle[0]), last);
		store(x[0], last);
		low = filter(y, last);
		last = recur(load(x[1]), load(middle[1]), last);
		store(x[1], last);
		y = filter(low, last);
		xor_bytes(dst, src, fold(low, y));

		middle += 2;
		if (middle == &ring[CRYPTMT3_STATE_ROWS])
			middle = ring;
	}
	store(state->y, y);
}

static __always_inline void xor_rows(struct cryptmt3_state *state, u8 *dst, const u8 *src,
				     size_t rows)
{
	if (state->height)
		xor_booter_rows(state, dst, src, rows);
	else
		xor_mother_rows(state, dst, src, rows);
}

#endif /* LIB_CRYPTMT3_LOOPS_H */
