// SPDX-License-Identifier: GPL-2.0-or-later
/* libmystrium's public functions for Mystrium. */
#include <stdatomic.h>

#include "../include/mystrium.h"
#include "../lib/mystrium/mystrium.h"
#include "memory.h"

#define UNIT		MYSTRIUM_MIN_SECTOR_SIZE
#define MAX_SECTOR_SIZE	(UNIT << (MYSTRIUM_SECTOR_SIZES - 1))
#define KNOWN_FLAGS	(MYSTRIUM_IV_PLAIN | MYSTRIUM_IV_LARGE_SECTORS)

static_assert(MYSTRIUM_KEY_MIN == MYSTRIUM_MIN_KEY_SIZE);
static_assert(MYSTRIUM_KEY_MAX == MYSTRIUM_MAX_KEY_SIZE);
static_assert(MYSTRIUM_TWEAK_MIN == MYSTRIUM_MIN_TWEAK_SIZE);
static_assert(MYSTRIUM_TWEAK_MAX == MYSTRIUM_MAX_TWEAK_SIZE);
static_assert(MYSTRIUM_TWEAK_KERNEL == MYSTRIUM_IV_SIZE);
static_assert(MYSTRIUM_MESSAGE_MIN == MYSTRIUM_MIN_SIZE);

/* What a caller's struct mystrium_key is the start of */
struct owned_key {
	struct mystrium_key key;
	atomic_flag extending;		/* set for good by whoever makes the long masks */
	struct multimix_long_masks *long_masks;
};

const char *mystrium_backend(void)
{
	return backend_name(best_backend(XYMMER_BACKENDS));
}

int mystrium_key_new(struct mystrium_key **key, const void *bytes, size_t len)
{
	struct owned_key *new = secret_alloc(sizeof(*new));
	int err = new ? mystrium_setkey(&new->key, bytes, len, best_backend(XYMMER_BACKENDS)) :
			-ENOMEM;

	if (err)
		secret_free(new, sizeof(*new));
	else
		*key = &new->key;
	return err;
}

void mystrium_key_free(struct mystrium_key *key)
{
	struct owned_key *owned = (struct owned_key *)key;

	if (owned)
		secret_free(owned->long_masks, sizeof(*owned->long_masks));
	secret_free(owned, sizeof(*owned));
}

/* Only for speed, so no thread waits for it and a lack of memory is no error. */
static void extend_key(struct owned_key *owned)
{
	if (atomic_flag_test_and_set(&owned->extending))
		return;
	owned->long_masks = secret_alloc(sizeof(*owned->long_masks));
	if (owned->long_masks)
		multimix_extend_key(&owned->key.multimix, owned->long_masks);
}

static int crypt_message(const struct mystrium_key *key, void *dst, const void *src, size_t len,
			 const void *tweak, size_t tweak_len, bool enc)
{
	if (overlap_in_part(dst, src, len))
		return -EINVAL;
	if (mystrium_wants_long_masks(key, len))
		extend_key((struct owned_key *)key);
	return enc ? mystrium_encrypt_message(key, dst, src, len, tweak, tweak_len) :
		     mystrium_decrypt_message(key, dst, src, len, tweak, tweak_len);
}

int mystrium_encrypt(const struct mystrium_key *key, void *dst, const void *src, size_t len,
		     const void *tweak, size_t tweak_len)
{
	return crypt_message(key, dst, src, len, tweak, tweak_len, true);
}

int mystrium_decrypt(const struct mystrium_key *key, void *dst, const void *src, size_t len,
		     const void *tweak, size_t tweak_len)
{
	return crypt_message(key, dst, src, len, tweak, tweak_len, false);
}

static int crypt_sectors(const struct mystrium_key *key, u8 *dst, const u8 *src, size_t len,
			 size_t sector_size, u64 first, unsigned int flags, bool enc)
{
	int shift;

	if (sector_size < UNIT || sector_size > MAX_SECTOR_SIZE || !is_power_of_2(sector_size) ||
	    len % sector_size || flags & ~KNOWN_FLAGS || overlap_in_part(dst, src, len))
		return -EINVAL;

	shift = flags & MYSTRIUM_IV_LARGE_SECTORS ? ilog2(sector_size / UNIT) : 0;
	for (size_t done = 0; done < len; done += sector_size) {
		u64 number = (first + done / UNIT) >> shift;
		u8 tweak[MYSTRIUM_IV_SIZE] = {};

		put_unaligned_le64(flags & MYSTRIUM_IV_PLAIN ? lower_32_bits(number) : number, tweak);
		crypt_message(key, dst + done, src + done, sector_size, tweak, sizeof(tweak), enc);
	}
	return 0;
}

int mystrium_encrypt_sectors(const struct mystrium_key *key, void *dst, const void *src,
			     size_t len, size_t sector_size, uint64_t first, unsigned int flags)
{
	return crypt_sectors(key, dst, src, len, sector_size, first, flags, true);
}

int mystrium_decrypt_sectors(const struct mystrium_key *key, void *dst, const void *src,
			     size_t len, size_t sector_size, uint64_t first, unsigned int flags)
{
	return crypt_sectors(key, dst, src, len, sector_size, first, flags, false);
}
