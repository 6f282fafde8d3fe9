// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/mystrium/mystrium.h"
#include "../harness/harness.h"

static struct mystrium_key key;

static void setkey(const u8 *raw, enum backend backend)
{
	mystrium_setkey(&key, raw, BENCH_KEY_SIZE, backend);
}

/* As the glue does for a request that may sleep */
static __always_inline void prepare_for(size_t len)
{
	static struct multimix_long_masks long_masks;

	if (mystrium_wants_long_masks(&key, len))
		multimix_extend_key(&key.multimix, &long_masks);
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	prepare_for(len);
	mystrium_encrypt_message(&key, dst, src, len, iv, MYSTRIUM_IV_SIZE);
}

static void decrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	prepare_for(len);
	mystrium_decrypt_message(&key, dst, src, len, iv, MYSTRIUM_IV_SIZE);
}

static const struct subject subjects[] = {
	SUBJECTS(XYMMER_BACKENDS, "mystrium", "encrypt", setkey, encrypt)
	SUBJECTS(XYMMER_BACKENDS, "mystrium", "decrypt", setkey, decrypt)
};
ADD_SUBJECTS(subjects);
