// SPDX-License-Identifier: GPL-2.0-only
/* lib/cryptmt3/cryptmt3.h, for test_cryptmt3_lib.py */
#include "../../lib/cryptmt3/cryptmt3.h"
#include "harness/harness.h"

static struct cryptmt3_state *new_state(struct bytes raw, struct bytes iv, enum backend backend)
{
	struct cryptmt3_key *key = guarded_object(sizeof(*key));
	struct cryptmt3_state *state = guarded_object(sizeof(*state));
	u8 *raw_copy = guarded_copy(raw, anywhere());
	u8 *iv_copy = guarded_copy(iv, anywhere());

	check(!cryptmt3_setkey(key, raw_copy, raw.len, backend));
	guarded_free(raw_copy);
	check(!cryptmt3_init(key, state, iv_copy, iv.len));
	guarded_free(iv_copy);
	guarded_free(key);
	return state;
}

/* key, IV, bytes to skip, input, input ^ the keystream from there */
static void test_crypt(void)
{
	struct bytes raw = next_bytes();
	struct bytes iv = next_bytes();
	size_t offset = next_number();
	struct bytes input = next_bytes();
	struct bytes output = next_bytes();
	enum backend backend;

	while (next_implementation(CRYPTMT3_BACKENDS, &backend)) {
		struct cryptmt3_state *state = new_state(raw, iv, backend);
		u8 *skipped = guarded_bytes(offset, anywhere());

		cryptmt3_xor(state, skipped, skipped, offset);
		guarded_free(skipped);
		for_each_mapped_piece(piece, input, output)
			cryptmt3_xor(state, piece.dst, piece.src, piece.len);
		guarded_free(state);
	}
}

/* bytes that are neither a key nor an IV */
static void test_refused(void)
{
	static const u8 good[CRYPTMT3_ROW_SIZE];
	struct cryptmt3_key *key = guarded_object(sizeof(*key));
	struct cryptmt3_state *state = guarded_object(sizeof(*state));
	struct bytes bad = next_bytes();

	check(cryptmt3_setkey(key, bad.data, bad.len, BACKEND_generic) == -EINVAL);
	check(all_bytes_are(key, sizeof(*key), UNTOUCHED));

	check(!cryptmt3_setkey(key, good, sizeof(good), BACKEND_generic));
	check(cryptmt3_init(key, state, bad.data, bad.len) == -EINVAL);
	check(all_bytes_are(state, sizeof(*state), UNTOUCHED));
	guarded_free(state);
	guarded_free(key);
}

const struct operation operations[] = {
	{ "crypt", test_crypt },
	{ "refused", test_refused },
	{}
};
