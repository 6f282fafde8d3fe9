// SPDX-License-Identifier: GPL-2.0-only
/* lib/mysterion/mysterion.h, for test_mysterion_lib.py */
#include "../../lib/mysterion/mysterion.h"
#include "harness/harness.h"

/* key, plaintext, ciphertext, how many encryptions lie between them */
static void test_block(void)
{
	struct bytes raw = next_bytes(), plain = next_bytes(), cipher = next_bytes();
	u64 iterations = next_number();
	struct mysterion_key *key = guarded_object(sizeof(*key));
	u8 *in = guarded_copy(plain, anywhere());
	u8 *out = guarded_bytes(MYSTERION_BLOCK_SIZE, anywhere());

	check(!mysterion_setkey(key, raw.data, raw.len));
	for (u64 i = 0; i < iterations; i++)
		mysterion_encrypt(key, out, i ? out : in);
	check(equals(out, cipher) && equals(in, plain));
	for (u64 i = 0; i < iterations; i++)
		mysterion_decrypt(key, out, out);
	check(equals(out, plain));

	guarded_free(out);
	guarded_free(in);
	guarded_free(key);
}

/* Out of place, and then in place */
static void check_direction(const struct mysterion_ecb_key *key, struct bytes input,
			    struct bytes output, bool enc, enum placement placement)
{
	u8 *src = guarded_copy(input, placement);
	u8 *dst = guarded_bytes(input.len, placement);

	mysterion_ecb_crypt(key, dst, src, input.len / MYSTERION_BLOCK_SIZE, enc);
	check(equals(dst, output) && equals(src, input));
	mysterion_ecb_crypt(key, src, src, input.len / MYSTERION_BLOCK_SIZE, enc);
	check(equals(src, output));
	guarded_free(dst);
	guarded_free(src);
}

static void check_ecb(struct bytes raw, struct bytes plain, struct bytes cipher, enum backend backend)
{
	struct mysterion_ecb_key *key = guarded_object(sizeof(*key));

	check(!mysterion_ecb_setkey(key, raw.data, raw.len, backend));
	for (int placement = 0; placement < PLACEMENTS; placement++) {
		check_direction(key, plain, cipher, true, placement);
		check_direction(key, cipher, plain, false, placement);
	}
	guarded_free(key);
}

/* key, plaintext, ciphertext.  Even a SIMD key leaves stray blocks to the C code. */
static void test_ecb(void)
{
	struct bytes raw = next_bytes(), plain = next_bytes(), cipher = next_bytes();

	check_ecb(raw, plain, cipher, BACKEND_generic);
	check_ecb(raw, plain, cipher, best_backend(MYSTERION_BACKENDS));
}

/* The same with no stray blocks, so that the harness can tell which code must run */
static void test_whole_batches(void)
{
	struct bytes raw = next_bytes(), plain = next_bytes(), cipher = next_bytes();
	enum backend backend;

	while (next_implementation(MYSTERION_BACKENDS, &backend))
		check_ecb(raw, plain, cipher, backend);
}

/* key */
static void test_refused(void)
{
	struct bytes raw = next_bytes();
	struct mysterion_ecb_key *key = guarded_object(sizeof(*key));

	check(mysterion_setkey(&key->single, raw.data, raw.len) == -EINVAL);
	check(mysterion_ecb_setkey(key, raw.data, raw.len, BACKEND_generic) == -EINVAL);
	check(all_bytes_are(key, sizeof(*key), UNTOUCHED));
	guarded_free(key);
}

const struct operation operations[] = {
	{ "block", test_block },
	{ "ecb", test_ecb },
	{ "whole_batches", test_whole_batches },
	{ "refused", test_refused },
	{}
};
