// SPDX-License-Identifier: GPL-2.0-or-later
/* Multimix: mask derivation, input encoding and buffering. */
#include "multimix.h"

#define KEY_ROUNDS		6
#define MAX_LENGTH_DIGITS	10	/* of a u64, in base 128 */

static void next_masks(struct multimix_masks *masks, size_t pairs, struct g512_state *state,
		       enum backend backend)
{
	xymmer_loop(backend, multimix_make_masks, masks, state, pairs);
}

static void make_masks(const struct multimix_key *key, struct multimix_masks *masks,
		       size_t pairs, struct g512_state *state)
{
	for (size_t n; pairs; masks += n, pairs -= n) {
		n = min_t(size_t, pairs, SIMD_MAX_BYTES / sizeof(*masks));
		xymmer_region(key->backend, next_masks, masks, n, state);
	}
}

/* Maskgen(): Algorithm 8 */
int multimix_setkey(struct multimix_key *key, const u8 *raw, size_t len,
		    enum backend backend)
{
	struct g512_state *state = &key->later_masks;
	u8 encoded[G512_SIZE];

	if (len < MULTIMIX_MIN_KEY_SIZE || len > MULTIMIX_MAX_KEY_SIZE)
		return -EINVAL;

	multimix_encode_short(encoded, raw, len);
	for (size_t i = 0; i < ARRAY_SIZE(state->w); i++)
		state->w[i] = get_unaligned_be64(&encoded[8 * i]);
	memzero_explicit(encoded, sizeof(encoded));

	g512_permute(state, KEY_ROUNDS);
	key->backend = backend;
	make_masks(key, key->masks, ARRAY_SIZE(key->masks), state);
	WRITE_ONCE(key->long_masks, NULL);
	return 0;
}

void multimix_extend_key(struct multimix_key *key, struct multimix_long_masks *room)
{
	room->later_masks = key->later_masks;
	make_masks(key, room->masks, ARRAY_SIZE(room->masks), &room->later_masks);
	/* Whoever sees the pointer must see the masks. */
	smp_store_release(&key->long_masks, room);
}

void multimix_init(const struct multimix_key *key, struct multimix_state *state)
{
	const struct multimix_long_masks *more = multimix_long_masks(key);

	clear_unit(&state->sum);
	clear_unit(state->partial);
	state->later_masks = *(more ? &more->later_masks : &key->later_masks);
	state->extended = !!more;
	state->position = 0;
	state->string_start = 0;
}

/* Hash @pairs pairs, of which the first is number @index of the input. */
static void hash_pairs(const struct multimix_key *key,
		       struct multimix_state *state, u64 index,
		       const u8 *data, size_t pairs, enum backend backend)
{
	do {
		size_t n = pairs;
		const struct multimix_masks *masks = multimix_stored_masks(key, state, index, &n);

		if (masks)
			xymmer_loop(backend, multimix_pairs, &state->sum, &state->sum,
				    masks, data, n, NULL, 0);
		else
			xymmer_loop(backend, multimix_pairs_rolling, &state->sum,
				    &state->later_masks, data, n);
		index += n;
		data += n * MULTIMIX_PAIR_SIZE;
		pairs -= n;
	} while (pairs);
}

void multimix_update(const struct multimix_key *key, struct multimix_state *state,
		     const u8 *data, size_t len, enum backend backend)
{
	size_t held = state->position % MULTIMIX_PAIR_SIZE;
	u64 index = state->position / MULTIMIX_PAIR_SIZE;
	size_t rest;

	state->position += len;
	if (held && held + len >= MULTIMIX_PAIR_SIZE) {
		size_t n = MULTIMIX_PAIR_SIZE - held;

		memcpy(&state->partial[held], data, n);
		hash_pairs(key, state, index++, state->partial, 1, backend);
		data += n;
		len -= n;
		held = 0;
	}
	if (len >= MULTIMIX_PAIR_SIZE)
		hash_pairs(key, state, index, data, len / MULTIMIX_PAIR_SIZE, backend);
	rest = len % MULTIMIX_PAIR_SIZE;
	if (rest)
		memcpy(&state->partial[held], data + len - rest, rest);
}

void multimix_copy_and_update(const struct multimix_key *key,
			      struct multimix_state *state, u8 *dst, const u8 *src,
			      size_t len, enum backend backend)
{
	for (size_t n; len; dst += n, src += n, len -= n) {
		size_t held = state->position % MULTIMIX_PAIR_SIZE;
		struct multimix_run run = { dst, src, len / MULTIMIX_PAIR_SIZE };
		const struct multimix_masks *masks = multimix_next_masks(key, state, &run.pairs);

		if (masks && run.pairs) {
			xymmer_loop(backend, multimix_copy_pairs, &state->sum, &state->sum,
				    masks, &run, 1);
			n = run.pairs * MULTIMIX_PAIR_SIZE;
			state->position += n;
		} else {
			n = held ? min_t(size_t, len, MULTIMIX_PAIR_SIZE - held) : len;
			snapshot(dst, src, n);
			multimix_update(key, state, dst, n, backend);
		}
	}
}

/* What ValueLengthEncode() appends, Algorithm 6: the bytes of @room from the result on */
static __always_inline size_t encode_length(u8 room[MULTIMIX_PAIR_SIZE], u64 len)
{
	size_t first = MAX_LENGTH_DIGITS;

	clear_unit(room);
	for (; len >= 0x80; len >>= 7)
		room[--first] = 0x80 | (len & 0x7f);
	room[--first] = len;
	return first;
}

void multimix_end_string(const struct multimix_key *key,
			 struct multimix_state *state, enum backend backend)
{
	u8 suffix[MULTIMIX_PAIR_SIZE] __aligned(8) __uninitialized;
	size_t first = encode_length(suffix, state->position - state->string_start);
	u64 end = round_up(state->position + MAX_LENGTH_DIGITS - first, MULTIMIX_BLOCK_SIZE);

	multimix_update(key, state, &suffix[first], end - state->position, backend);
	state->string_start = end;
}

void multimix_digest(const struct multimix_key *key,
		     const struct multimix_state *state, struct g512_state *digest)
{
	u64 index = state->position / MULTIMIX_PAIR_SIZE;
	struct multimix_masks masks __uninitialized;
	const struct multimix_masks *stored;
	size_t pairs = 1;

	*digest = state->sum;
	if (state->position % MULTIMIX_PAIR_SIZE == 0)
		return;

	stored = multimix_stored_masks(key, state, index, &pairs);
	if (stored) {
		multimix_lone_block(digest, stored, state->partial);
	} else {
		multimix_store_masks(&masks, &state->later_masks);
		multimix_lone_block(digest, &masks, state->partial);
		clear_unit(&masks);
	}
}

void multimix_length_term(const struct multimix_key *key, size_t start,
			  size_t len, struct g512_state *term)
{
	u8 suffix[MULTIMIX_PAIR_SIZE] __aligned(8) __uninitialized;
	size_t block = (start + len) / MULTIMIX_BLOCK_SIZE;

	multimix_block_term(term, &key->masks[block / 2], block % 2,
			    &suffix[encode_length(suffix, len)]);
}
