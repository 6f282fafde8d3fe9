// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/xymmer/xymmer.h"
#include "../harness/harness.h"

static struct multimix_key key;

static void setkey(const u8 *raw, enum backend backend)
{
	multimix_setkey(&key, raw, BENCH_KEY_SIZE, backend);
}

static void hash(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	/* The crypto API hands the driver a state that it has not cleared. */
	struct multimix_state state __uninitialized;

	(void)iv;
	multimix_init(&key, &state);
	xymmer_update(&key, &state, src, len);
	xymmer_hash_final(&key, &state, dst);
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct xymmer_stream stream;
	u8 next_iv[XYMMER_IV_SIZE] = {};

	xymmer_cipher_init(&key, &stream, iv);
	xymmer_xor(&key, &stream, dst, src, len);
	xymmer_xor(&key, &stream, next_iv, next_iv, sizeof(next_iv));
	memzero_explicit(&stream, sizeof(stream));
}

static const struct subject subjects[] = {
	SUBJECTS(XYMMER_BACKENDS, "xymmer", "hash", setkey, hash)
	SUBJECTS(XYMMER_BACKENDS, "xymmer-stream", "encrypt", setkey, encrypt)
};
ADD_SUBJECTS(subjects);
