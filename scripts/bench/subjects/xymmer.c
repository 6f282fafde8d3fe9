// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/xymmer.h"
#include "../harness/harness.h"

#define DIGEST_SIZE 32

static struct multimix_key key;

static void setkey_simd(const u8 *raw)
{
	multimix_setkey(&key, raw, BENCH_KEY_SIZE, true);
}

static void setkey_generic(const u8 *raw)
{
	multimix_setkey(&key, raw, BENCH_KEY_SIZE, false);
}

static void hash(u8 *message, size_t len, const u8 *iv)
{
	struct multimix_state state;
	struct xymmer_stream stream;
	u8 *digest = message + len;

	(void)iv;
	multimix_init(&key, &state);
	xymmer_update(&key, &state, message, len);
	xymmer_end_string(&key, &state);
	xymmer_output(&key, &state, &stream, 0);
	memset(digest, 0, DIGEST_SIZE);
	xymmer_xor(&key, &stream, digest, digest, DIGEST_SIZE);
	memzero_explicit(&stream, sizeof(stream));
	memzero_explicit(&state, sizeof(state));
}

static void encrypt(u8 *message, size_t len, const u8 *iv)
{
	struct multimix_state state;
	struct xymmer_stream stream;
	u8 next_iv[BENCH_IV_SIZE] = {};

	multimix_init(&key, &state);
	xymmer_update(&key, &state, iv, BENCH_IV_SIZE);
	xymmer_end_string(&key, &state);
	xymmer_end_string(&key, &state);
	xymmer_output(&key, &state, &stream, 0);
	xymmer_xor(&key, &stream, message, message, len);
	xymmer_xor(&key, &stream, next_iv, next_iv, sizeof(next_iv));
	memzero_explicit(&stream, sizeof(stream));
	memzero_explicit(&state, sizeof(state));
}

static const struct subject subjects[] = {
	{ "xymmer-" SIMD_NAME, "hash", simd_available, setkey_simd, hash },
	{ "xymmer-generic", "hash", NULL, setkey_generic, hash },
	{ "xymmer-stream-" SIMD_NAME, "encrypt", simd_available, setkey_simd, encrypt },
	{ "xymmer-stream-generic", "encrypt", NULL, setkey_generic, encrypt },
};
ADD_SUBJECTS(subjects);
