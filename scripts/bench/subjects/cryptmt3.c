// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/cryptmt3/cryptmt3.h"
#include "../harness/harness.h"

static struct cryptmt3_key key;

static void setkey_simd(const u8 *raw)
{
	cryptmt3_setkey(&key, raw, BENCH_KEY_SIZE, true);
}

static void setkey_generic(const u8 *raw)
{
	cryptmt3_setkey(&key, raw, BENCH_KEY_SIZE, false);
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	static struct cryptmt3_state state;

	cryptmt3_init(&key, &state, iv, CRYPTMT3_ROW_SIZE);
	cryptmt3_xor(&state, dst, src, len);
	memzero_explicit(&state, sizeof(state));
}

static const struct subject subjects[] = {
	{ "cryptmt3-" SIMD_NAME, "encrypt", simd_available, setkey_simd, encrypt },
	{ "cryptmt3-generic", "encrypt", NULL, setkey_generic, encrypt },
};
ADD_SUBJECTS(subjects);
