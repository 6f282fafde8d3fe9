// SPDX-License-Identifier: GPL-2.0-or-later
/* Chaskey, with any of its three numbers of rounds. */
#include "chaskey.h"

/* Divides each number of rounds, and makes the loop's own cost small. */
#define UNROLLED_ROUNDS 4

/*
 * The round is the paper's Figure 3.  Its last step, a rotation of v2, is put off
 * until the next use of v2, where ARM can do it for free.
 */
void chaskey_blocks(u32 v[CHASKEY_WORDS], const u8 *data, size_t blocks,
		    unsigned int rounds)
{
	u32 v0 = v[0], v1 = v[1], v2 = rol32(v[2], 16), v3 = v[3];

	for (; blocks; blocks--, data += CHASKEY_BLOCK_SIZE) {
		unsigned int left = rounds;

		v0 ^= get_unaligned_le32(data);
		v1 ^= get_unaligned_le32(data + 4);
		v2 ^= rol32(get_unaligned_le32(data + 8), 16);
		v3 ^= get_unaligned_le32(data + 12);
		do {
#pragma GCC unroll 4
			for (int i = 0; i < UNROLLED_ROUNDS; i++) {
				v0 += v1;
				v2 = rol32(v2, 16) + v3;
				v1 = rol32(v1, 5) ^ v0;
				v3 = rol32(v3, 8) ^ v2;
				v0 = rol32(v0, 16) + v3;
				v2 += v1;
				v3 = rol32(v3, 13) ^ v0;
				v1 = rol32(v1, 7) ^ v2;
			}
		} while (left -= UNROLLED_ROUNDS);
	}
	v[0] = v0;
	v[1] = v1;
	v[2] = rol32(v2, 16);
	v[3] = v3;
}

/* Multiply by x in GF(2^128), where words and bits are little-endian. */
static void times_two(u32 out[CHASKEY_WORDS], const u32 in[CHASKEY_WORDS])
{
	out[0] = in[0] << 1 ^ (-(in[3] >> 31) & 0x87);
	for (int i = 1; i < CHASKEY_WORDS; i++)
		out[i] = in[i] << 1 | in[i - 1] >> 31;
}

int chaskey_setkey(struct chaskey_key *key, const u8 *raw, size_t len,
		   unsigned int rounds)
{
	if (len != CHASKEY_KEY_SIZE || (rounds != 8 && rounds != 12 && rounds != 16))
		return -EINVAL;

	for (int i = 0; i < CHASKEY_WORDS; i++)
		key->k[i] = get_unaligned_le32(&raw[4 * i]);
	times_two(key->k1, key->k);
	times_two(key->k2, key->k1);
	key->rounds = rounds;
	return 0;
}

void chaskey_init(const struct chaskey_key *key, struct chaskey_state *state)
{
	/* Whatever the memory held must not show in an exported state. */
	memset(state, 0, sizeof(*state));
	memcpy(state->v, key->k, sizeof(state->v));
}

void chaskey_update(const struct chaskey_key *key, struct chaskey_state *state,
		    const u8 *data, size_t len)
{
	size_t room = CHASKEY_BLOCK_SIZE - state->held;

	if (len > room) {
		size_t blocks = (len - room - 1) / CHASKEY_BLOCK_SIZE;

		memcpy(&state->block[state->held], data, room);
		chaskey_blocks(state->v, state->block, 1, key->rounds);
		chaskey_blocks(state->v, data + room, blocks, key->rounds);
		data += room + blocks * CHASKEY_BLOCK_SIZE;
		len -= room + blocks * CHASKEY_BLOCK_SIZE;
		state->held = 0;
	}
	if (len)
		memcpy(&state->block[state->held], data, len);
	state->held += len;
}

void chaskey_final(const struct chaskey_key *key, struct chaskey_state *state,
		   u8 tag[CHASKEY_TAG_SIZE])
{
	const u32 *subkey = key->k1;
	int i;

	if (state->held < CHASKEY_BLOCK_SIZE) {
		memset(&state->block[state->held], 0, CHASKEY_BLOCK_SIZE - state->held);
		state->block[state->held] = 1;
		subkey = key->k2;
	}
	for (i = 0; i < CHASKEY_WORDS; i++)
		state->v[i] ^= subkey[i];
	chaskey_blocks(state->v, state->block, 1, key->rounds);
	for (i = 0; i < CHASKEY_WORDS; i++)
		put_unaligned_le32(state->v[i] ^ subkey[i], &tag[4 * i]);
	memzero_explicit(state, sizeof(*state));
}
