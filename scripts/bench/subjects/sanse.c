// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/sanse/sanse.h"
#include "../harness/harness.h"

/* As much associated data as dm-crypt sends */
#define HEADER(iv) (&(struct sanse_header){ .nonce = iv, .ad = iv, .ad_len = 24 })

static struct sanse_key key;

static void setkey(const u8 *raw, enum backend backend)
{
	sanse_setkey(&key, raw, BENCH_KEY_SIZE, backend);
}

static void encrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	sanse_encrypt(&key, HEADER(iv), dst, src, len, dst + len);
}

/* The work is the same whether or not the tag is right. */
static void decrypt(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	sanse_decrypt(&key, HEADER(iv), dst, src, len, src + len);
}

static const struct subject subjects[] = {
	SUBJECTS(XYMMER_BACKENDS, "sanse", "encrypt", setkey, encrypt)
	SUBJECTS(XYMMER_BACKENDS, "sanse", "decrypt", setkey, decrypt)
};
ADD_SUBJECTS(subjects);
