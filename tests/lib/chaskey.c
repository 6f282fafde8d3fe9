// SPDX-License-Identifier: GPL-2.0-only
/* lib/chaskey/chaskey.h, for test_chaskey_lib.py */
#include "../../lib/chaskey/chaskey.h"
#include "harness/harness.h"

static void check_tag(const struct chaskey_key *key, struct chaskey_state *state,
		      struct bytes expected)
{
	u8 *tag = guarded_bytes(CHASKEY_TAG_SIZE, anywhere());

	chaskey_final(key, state, tag);
	check(expected.len && equals(tag, expected));
	check(all_bytes_are(state, sizeof(*state), 0));
	guarded_free(tag);
}

/* rounds, key, message, the first bytes of its tag */
static void test_mac(void)
{
	unsigned int rounds = next_number();
	struct bytes raw = next_bytes(), message = next_bytes(), tag = next_bytes();
	struct chaskey_key *key = guarded_object(sizeof(*key));
	struct chaskey_state *state = guarded_object(sizeof(*state));
	u8 *raw_copy = guarded_copy(raw, anywhere());

	check(!chaskey_setkey(key, raw_copy, raw.len, rounds));
	for (int placement = 0; placement < PLACEMENTS; placement++) {
		u8 *whole = guarded_copy(message, placement);

		chaskey_init(key, state);
		chaskey_update(key, state, whole, message.len);
		check_tag(key, state, tag);
		guarded_free(whole);
	}

	chaskey_init(key, state);
	for_each_piece(piece, message)
		chaskey_update(key, state, piece.src, piece.len);
	check_tag(key, state, tag);

	guarded_free(raw_copy);
	guarded_free(state);
	guarded_free(key);
}

/* rounds, key, plaintext, permutation(plaintext ^ key) ^ key */
static void test_block_cipher(void)
{
	unsigned int rounds = next_number();
	struct bytes raw = next_bytes(), in = next_bytes(), out = next_bytes();
	struct chaskey_state state;
	struct chaskey_key key;

	check(!chaskey_setkey(&key, raw.data, raw.len, rounds));
	chaskey_init(&key, &state);
	chaskey_blocks(state.v, in.data, 1, rounds);
	for (int i = 0; i < CHASKEY_WORDS; i++)
		check((state.v[i] ^ key.k[i]) == get_unaligned_le32(out.data + 4 * i));
}

/* rounds, key */
static void test_refused(void)
{
	unsigned int rounds = next_number();
	struct bytes raw = next_bytes();
	struct chaskey_key *key = guarded_object(sizeof(*key));

	check(chaskey_setkey(key, raw.data, raw.len, rounds) == -EINVAL);
	check(all_bytes_are(key, sizeof(*key), UNTOUCHED));
	guarded_free(key);
}

const struct operation operations[] = {
	{ "mac", test_mac },
	{ "block_cipher", test_block_cipher },
	{ "refused", test_refused },
	{}
};
