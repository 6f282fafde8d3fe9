// SPDX-License-Identifier: GPL-2.0-or-later
/* A state has four words of constants, eight of key, and four of counter and nonce. */
#include "xchacha.h"

#define WORDS 16

enum { KEY = 4, COUNTER = 12, NONCE = 14 };

static __always_inline void quarter_round(u32 *x, int a, int b, int c, int d)
{
	x[a] += x[b];
	x[d] = rol32(x[d] ^ x[a], 16);
	x[c] += x[d];
	x[b] = rol32(x[b] ^ x[c], 12);
	x[a] += x[b];
	x[d] = rol32(x[d] ^ x[a], 8);
	x[c] += x[d];
	x[b] = rol32(x[b] ^ x[c], 7);
}

static void permute(u32 x[restrict WORDS], const u32 state[restrict WORDS], unsigned int rounds)
{
	memcpy(x, state, WORDS * sizeof(*x));
	for (; rounds; rounds -= 2) {
		quarter_round(x, 0, 4, 8, 12);
		quarter_round(x, 1, 5, 9, 13);
		quarter_round(x, 2, 6, 10, 14);
		quarter_round(x, 3, 7, 11, 15);

		quarter_round(x, 0, 5, 10, 15);
		quarter_round(x, 1, 6, 11, 12);
		quarter_round(x, 2, 7, 8, 13);
		quarter_round(x, 3, 4, 9, 14);
	}
}

static void load_words(u32 *words, const void *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = get_unaligned_le32((const u8 *)bytes + 4 * i);
}

void xchacha_xor(const u8 key[XCHACHA_KEY_SIZE], const u8 nonce[XCHACHA_NONCE_SIZE],
		 unsigned int rounds, u8 *data, size_t len)
{
	u32 state[WORDS], x[WORDS];

	/* HChaCha: the first 16 bytes of the nonce choose a key, in the first and last rows. */
	load_words(state, "expand 32-byte k", 4);
	load_words(&state[KEY], key, 8);
	load_words(&state[COUNTER], nonce, 4);
	permute(x, state, rounds);
	memcpy(&state[KEY], &x[0], 16);
	memcpy(&state[KEY + 4], &x[12], 16);
	memset(&state[COUNTER], 0, 8);
	load_words(&state[NONCE], nonce + 16, 2);

	for (size_t done = 0; done < len; done += sizeof(x), state[COUNTER]++) {
		permute(x, state, rounds);
		for (size_t i = 0; i < WORDS; i++)
			x[i] = htole32(x[i] + state[i]);
		crypto_xor_cpy(data + done, data + done, (u8 *)x,
			       min_t(size_t, len - done, sizeof(x)));
	}
	memzero_explicit(state, sizeof(state));
	memzero_explicit(x, sizeof(x));
}
