// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * LUKS1 keyslots.  They are encrypted with the volume's own cipher, which
 * libcryptsetup could only get from the kernel, so we open them ourselves.
 */
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <unistd.h>

#include "luks1.h"
#include "parse.h"
#include "sector_format.h"

#define HASH_NAME_OFFSET	72
#define HASH_NAME_SIZE		32

struct scratch {
	u8 slot_key[MAX_KEY_COUNT * MAX_KEY_SIZE];
	u8 hashed[4 + EVP_MAX_MD_SIZE];
	u8 stripes[];
};

/* Replace each digest-sized part of @data by the hash of its number and itself. */
static bool diffuse(const EVP_MD *hash, u8 *data, size_t len, u8 *buffer)
{
	size_t step = EVP_MD_size(hash);

	for (size_t done = 0; done < len; done += step) {
		size_t n = min_t(size_t, len - done, step);

		put_unaligned_be32(done / step, buffer);
		memcpy(buffer + 4, data + done, n);
		if (!EVP_Digest(buffer, 4 + n, buffer, NULL, hash, NULL))
			return false;
		memcpy(data + done, buffer, n);
	}
	return true;
}

/* Undo the anti-forensic split. */
static bool merge_stripes(const EVP_MD *hash, struct scratch *scratch, u8 *key, size_t len)
{
	memcpy(key, scratch->stripes, len);
	for (size_t i = 1; i < LUKS1_STRIPES; i++) {
		if (!diffuse(hash, key, len, scratch->hashed))
			return false;
		crypto_xor_cpy(key, key, &scratch->stripes[i * len], len);
	}
	return true;
}

static EVP_MD *header_hash(const u8 *header, struct failure *failure)
{
	char name[HASH_NAME_SIZE + 1] = {};
	EVP_MD *hash;

	/* For Whirlpool, and for RIPEMD-160 before OpenSSL 3.0.7 */
	OSSL_PROVIDER_try_load(NULL, "legacy", true);
	memcpy(name, &header[HASH_NAME_OFFSET], HASH_NAME_SIZE);
	hash = EVP_MD_fetch(NULL, name, NULL);
	if (hash && EVP_MD_size(hash) > 0)
		return hash;
	EVP_MD_free(hash);
	(void)fail(failure, "OpenSSL lacks the header's hash, '%s'", name);
	return NULL;
}

/* Turn the @len bytes of key material in @scratch into what may be the key. */
static bool open_stripes(const struct luks1_search *search, const struct luks1_keyslot *slot,
			 const EVP_MD *hash, const struct secret *passphrase,
			 struct scratch *scratch, size_t len, struct secret *key,
			 struct failure *failure)
{
	struct sector_format area = { .sector_size = UNIT, .cipher = search->cipher };
	bool keyed;

	if (!PKCS5_PBKDF2_HMAC(passphrase->data, passphrase->len, slot->salt, sizeof(slot->salt),
			       slot->iterations, hash, key->len, scratch->slot_key))
		return fail(failure, "OpenSSL cannot run PBKDF2 with the header's hash");
	keyed = format_set_key(&area, scratch->slot_key, key->len, failure) &&
		(!decrypt_sectors(&area, scratch->stripes, len, 0) ||
		 fail(failure, "OpenSSL cannot decrypt a keyslot"));
	format_wipe_key(&area);
	return keyed && (merge_stripes(hash, scratch, (u8 *)key->data, key->len) ||
			 fail(failure, "OpenSSL cannot compute the header's hash"));
}

int luks1_find_key(const struct luks1_search *search, const struct secret *passphrase,
		   struct secret *key, struct failure *failure)
{
	size_t len = round_up(key->len * LUKS1_STRIPES, UNIT);
	struct scratch *scratch = crypt_safe_alloc(sizeof(*scratch) + len);
	int fd = open(search->path, O_RDONLY | O_CLOEXEC), found;
	u8 header[LUKS1_HEADER_SIZE];
	struct luks1_keyslot slot;
	EVP_MD *hash = NULL;

	if (!scratch || fd < 0 || read_at(fd, header, sizeof(header), 0))
		(void)fail(failure, "%s: %m", search->path);
	else
		hash = header_hash(header, failure);

	found = hash ? 0 : -1;
	for (int i = 0; i < LUKS1_KEYSLOTS && !found; i++) {
		if ((search->key_slot != CRYPT_ANY_SLOT && search->key_slot != i) ||
		    !parse_luks1_keyslot(header, i, &slot))
			continue;
		if (read_at(fd, scratch->stripes, len, slot.offset))
			search->hooks->warn("%s: cannot read keyslot %d: %m", search->path, i);
		else if (open_stripes(search, &slot, hash, passphrase, scratch, len, key, failure))
			found = !crypt_volume_key_verify(search->cd, key->data, key->len);
		else
			found = -1;
	}
	EVP_MD_free(hash);
	crypt_safe_free(scratch);
	if (fd >= 0)
		close(fd);
	return found;
}
