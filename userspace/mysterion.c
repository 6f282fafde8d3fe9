// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for Mysterion, in the mode XTS of IEEE 1619 and in ECB. */
#include "../arch/dispatch.h"
#include "../include/mystrium.h"
#include "../lib/mysterion/mysterion.h"
#include "memory.h"

#define BLOCK_SIZE MYSTERION_BLOCK_SIZE

static_assert(MYSTRIUM_MYSTERION_XTS_KEY_SIZE == 2 * MYSTERION_KEY_SIZE);
static_assert(MYSTRIUM_MYSTERION_ECB_KEY_SIZE == MYSTERION_KEY_SIZE);

struct mystrium_mysterion_xts_key {
	struct mysterion_ecb_key data;
	struct mysterion_key tweak;
};

int mystrium_mysterion_xts_key_new(struct mystrium_mysterion_xts_key **key, const void *bytes,
				   size_t len)
{
	struct mystrium_mysterion_xts_key *new;

	if (len != MYSTRIUM_MYSTERION_XTS_KEY_SIZE)
		return -EINVAL;
	new = secret_alloc(sizeof(*new));
	if (!new)
		return -ENOMEM;
	mysterion_ecb_setkey(&new->data, bytes, MYSTERION_KEY_SIZE, best_backend(MYSTERION_BACKENDS));
	mysterion_setkey(&new->tweak, (const u8 *)bytes + MYSTERION_KEY_SIZE, MYSTERION_KEY_SIZE);
	*key = new;
	return 0;
}

void mystrium_mysterion_xts_key_free(struct mystrium_mysterion_xts_key *key)
{
	secret_free(key, sizeof(*key));
}

/* XOR each block with @first times a further power of x, in GF(2^128). */
static void xor_masks(u8 *dst, const u8 *src, size_t len, const u8 first[BLOCK_SIZE])
{
	u64 low = get_unaligned_le64(first), high = get_unaligned_le64(first + 8);

	for (size_t at = 0; at < len; at += BLOCK_SIZE) {
		u64 carry = high >> 63;

		put_unaligned_le64(get_unaligned_le64(src + at) ^ low, dst + at);
		put_unaligned_le64(get_unaligned_le64(src + at + 8) ^ high, dst + at + 8);
		high = high << 1 | low >> 63;
		low = low << 1 ^ (-carry & 0x87);
	}
}

static int crypt_xts(const struct mystrium_mysterion_xts_key *key, u8 *dst, const u8 *src,
		     size_t len, const u8 *tweak, bool enc)
{
	u8 mask[BLOCK_SIZE];

	if (!len || len % BLOCK_SIZE || overlap_in_part(dst, src, len))
		return -EINVAL;
	mysterion_encrypt(&key->tweak, mask, tweak);
	xor_masks(dst, src, len, mask);
	mysterion_ecb_crypt(&key->data, dst, dst, len / BLOCK_SIZE, enc);
	xor_masks(dst, dst, len, mask);
	memzero_explicit(mask, sizeof(mask));
	return 0;
}

int mystrium_mysterion_xts_encrypt(const struct mystrium_mysterion_xts_key *key, void *dst,
				   const void *src, size_t len, const void *tweak)
{
	return crypt_xts(key, dst, src, len, tweak, true);
}

int mystrium_mysterion_xts_decrypt(const struct mystrium_mysterion_xts_key *key, void *dst,
				   const void *src, size_t len, const void *tweak)
{
	return crypt_xts(key, dst, src, len, tweak, false);
}

struct mystrium_mysterion_ecb_key {
	struct mysterion_ecb_key key;
};

int mystrium_mysterion_ecb_key_new(struct mystrium_mysterion_ecb_key **key, const void *bytes,
				   size_t len)
{
	struct mystrium_mysterion_ecb_key *new;

	if (len != MYSTERION_KEY_SIZE)
		return -EINVAL;
	new = secret_alloc(sizeof(*new));
	if (!new)
		return -ENOMEM;
	mysterion_ecb_setkey(&new->key, bytes, len, best_backend(MYSTERION_BACKENDS));
	*key = new;
	return 0;
}

void mystrium_mysterion_ecb_key_free(struct mystrium_mysterion_ecb_key *key)
{
	secret_free(key, sizeof(*key));
}

static int crypt_ecb(const struct mystrium_mysterion_ecb_key *key, u8 *dst, const u8 *src,
		     size_t len, bool enc)
{
	if (!len || len % BLOCK_SIZE || overlap_in_part(dst, src, len))
		return -EINVAL;
	mysterion_ecb_crypt(&key->key, dst, src, len / BLOCK_SIZE, enc);
	return 0;
}

int mystrium_mysterion_ecb_encrypt(const struct mystrium_mysterion_ecb_key *key, void *dst,
				   const void *src, size_t len)
{
	return crypt_ecb(key, dst, src, len, true);
}

int mystrium_mysterion_ecb_decrypt(const struct mystrium_mysterion_ecb_key *key, void *dst,
				   const void *src, size_t len)
{
	return crypt_ecb(key, dst, src, len, false);
}
