// SPDX-License-Identifier: GPL-2.0-only
#include "../../../lib/chaskey/chaskey.h"
#include "../harness/harness.h"

static struct chaskey_key key;

static void setkey8(const u8 *raw, enum backend backend)
{
	(void)backend;
	chaskey_setkey(&key, raw, CHASKEY_KEY_SIZE, 8);
}

static void setkey12(const u8 *raw, enum backend backend)
{
	(void)backend;
	chaskey_setkey(&key, raw, CHASKEY_KEY_SIZE, 12);
}

static void setkey16(const u8 *raw, enum backend backend)
{
	(void)backend;
	chaskey_setkey(&key, raw, CHASKEY_KEY_SIZE, 16);
}

static void hash(u8 *dst, const u8 *src, size_t len, const u8 *iv)
{
	struct chaskey_state state;

	(void)iv;
	chaskey_init(&key, &state);
	chaskey_update(&key, &state, src, len);
	chaskey_final(&key, &state, dst);
}

static const struct subject subjects[] = {
	SUBJECTS(NO_BACKENDS, "chaskey", "hash", setkey8, hash)
	SUBJECTS(NO_BACKENDS, "chaskey12", "hash", setkey12, hash)
	SUBJECTS(NO_BACKENDS, "chaskey16", "hash", setkey16, hash)
};
ADD_SUBJECTS(subjects);
