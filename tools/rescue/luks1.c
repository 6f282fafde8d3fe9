// SPDX-License-Identifier: GPL-2.0-only
/*
 * LUKS1 keyslots.  They are encrypted with the volume's own cipher, which
 * libcryptsetup could only get from the kernel, so we open them ourselves.
 */
#include <err.h>
#include <fcntl.h>
#include <libcryptsetup.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <unistd.h>

#include "parse.h"
#include "rescue.h"

#define HASH_NAME_OFFSET	72
#define HASH_NAME_SIZE		32

struct scratch {
	u8 slot_key[MAX_KEY_COUNT * (MYSTRIUM_MAX_KEY_SIZE + 1)];
	u8 hashed[4 + EVP_MAX_MD_SIZE];
	u8 stripes[];
};

/* Replace each digest-sized part of @data by the hash of its number and itself. */
static void diffuse(const EVP_MD *hash, u8 *data, size_t len, u8 *buffer)
{
	size_t step = EVP_MD_size(hash);

	for (size_t done = 0; done < len; done += step) {
		size_t n = min_t(size_t, len - done, step);

		put_unaligned_be32(done / step, buffer);
		memcpy(buffer + 4, data + done, n);
		if (!EVP_Digest(buffer, 4 + n, buffer, NULL, hash, NULL))
			errx(STATUS_FAILED, "OpenSSL cannot compute the header's hash");
		memcpy(data + done, buffer, n);
	}
}

/* Undo the anti-forensic split. */
static void merge_stripes(const EVP_MD *hash, struct scratch *scratch, u8 *key, size_t len)
{
	memcpy(key, scratch->stripes, len);
	for (size_t i = 1; i < LUKS1_STRIPES; i++) {
		diffuse(hash, key, len, scratch->hashed);
		crypto_xor_cpy(key, key, &scratch->stripes[i * len], len);
	}
}

static EVP_MD *header_hash(const u8 *header)
{
	char name[HASH_NAME_SIZE + 1] = {};
	EVP_MD *hash;

	/* For Whirlpool, and for RIPEMD-160 before OpenSSL 3.0.7 */
	OSSL_PROVIDER_try_load(NULL, "legacy", true);
	memcpy(name, &header[HASH_NAME_OFFSET], HASH_NAME_SIZE);
	hash = EVP_MD_fetch(NULL, name, NULL);
	if (!hash || EVP_MD_size(hash) <= 0)
		errx(STATUS_FAILED, "OpenSSL lacks the header's hash, '%s'", name);
	return hash;
}

bool luks1_find_key(const char *path, const struct cipher_spec *cipher, int key_slot,
		    const struct secret *passphrase, struct secret *key,
		    bool (*is_right)(void *context, const struct secret *key),
		    void *context)
{
	size_t len = round_up(key->len * LUKS1_STRIPES, UNIT);
	struct scratch *scratch = crypt_safe_alloc(sizeof(*scratch) + len);
	struct volume area = { .sector_size = UNIT, .cipher = *cipher };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	u8 header[LUKS1_HEADER_SIZE];
	struct luks1_keyslot slot;
	bool found = false;
	EVP_MD *hash;

	if (!scratch || fd < 0 || read_at(fd, header, sizeof(header), 0))
		err(STATUS_FAILED, "%s", path);
	hash = header_hash(header);

	for (int i = 0; i < LUKS1_KEYSLOTS && !found; i++) {
		if ((key_slot != ANY_KEY_SLOT && key_slot != i) ||
		    !parse_luks1_keyslot(header, i, &slot))
			continue;
		if (read_at(fd, scratch->stripes, len, slot.offset)) {
			warn("%s: cannot read keyslot %d", path, i);
			continue;
		}
		if (!PKCS5_PBKDF2_HMAC(passphrase->data, passphrase->len, slot.salt,
				       sizeof(slot.salt), slot.iterations, hash,
				       key->len, scratch->slot_key))
			errx(STATUS_FAILED, "OpenSSL cannot run PBKDF2 with the header's hash");

		if (!volume_set_key(&area, scratch->slot_key, key->len))
			errx(STATUS_FAILED, "out of memory");
		decrypt_sectors(&area, scratch->stripes, len, 0);
		volume_wipe_key(&area);
		merge_stripes(hash, scratch, (u8 *)key->data, key->len);
		found = is_right(context, key);
	}
	EVP_MD_free(hash);
	crypt_safe_free(scratch);
	close(fd);
	return found;
}
