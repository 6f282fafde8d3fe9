// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/cryptmt3/cryptmt3.h"
#include "../harness/harness.h"

static struct cryptmt3_key key;

static void setkey(const u8 *raw, enum backend backend)
{
	cryptmt3_setkey(&key, raw, BENCH_KEY_SIZE, backend);
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	static struct cryptmt3_state state;

	cryptmt3_init(&key, &state, iv, CRYPTMT3_ROW_SIZE);
	cryptmt3_xor(&state, dst, src, len);
	memzero_explicit(&state, sizeof(state));
}

static const struct subject subjects[] = {
	SUBJECTS(CRYPTMT3_BACKENDS, "cryptmt3", "encrypt", setkey, encrypt)
};
ADD_SUBJECTS(subjects);
