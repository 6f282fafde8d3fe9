// SPDX-License-Identifier: GPL-2.0-or-later
#include "sector_key.h"

_Static_assert(ADIANTUM_TWEAK_SIZE <= MAX_IV_SIZE, "it must fit a sector_header");

int sector_key_new(enum cipher cipher, union sector_key *key, const void *bytes, size_t len)
{
	switch (cipher) {
	case CIPHER_MYSTRIUM:
		return mystrium_key_new(&key->mystrium, bytes, len);
	case CIPHER_MYSTERION_XTS:
		return mystrium_mysterion_xts_key_new(&key->mysterion, bytes, len);
	case CIPHER_SANSE:
		return mystrium_sanse_key_new(&key->sanse, bytes, len);
	case CIPHER_GIMLI:
		return mystrium_gimli_key_new(&key->gimli, bytes, len);
	case CIPHER_AES_XTS:
		return aes_key_new(&key->aes, AES_XTS, bytes, len);
	case CIPHER_AES_CBC:
		return aes_key_new(&key->aes, AES_CBC, bytes, len);
	case CIPHER_AES_CBC_ESSIV:
		return aes_key_new(&key->aes, AES_CBC_ESSIV, bytes, len);
	case CIPHER_ADIANTUM12:
		return adiantum_key_new(&key->adiantum, 12, bytes);
	case CIPHER_ADIANTUM20:
		return adiantum_key_new(&key->adiantum, 20, bytes);
	}
	return -EINVAL;
}

void sector_key_free(enum cipher cipher, union sector_key *key)
{
	switch (cipher) {
	case CIPHER_MYSTRIUM:
		mystrium_key_free(key->mystrium);
		break;
	case CIPHER_MYSTERION_XTS:
		mystrium_mysterion_xts_key_free(key->mysterion);
		break;
	case CIPHER_SANSE:
		mystrium_sanse_key_free(key->sanse);
		break;
	case CIPHER_GIMLI:
		mystrium_gimli_key_free(key->gimli);
		break;
	case CIPHER_AES_XTS:
	case CIPHER_AES_CBC:
	case CIPHER_AES_CBC_ESSIV:
		aes_key_free(key->aes);
		break;
	case CIPHER_ADIANTUM12:
	case CIPHER_ADIANTUM20:
		adiantum_key_free(key->adiantum);
		break;
	}
	*key = (union sector_key){};
}

bool decrypt_sector(enum cipher cipher, union sector_key key, u8 *data, size_t len,
		    const struct sector_header *header, const u8 *tag)
{
	size_t iv_size = traits_of(cipher)->iv_size, ad_size = sizeof(header->position) + iv_size;
	const u8 *iv = header->iv;

	switch (cipher) {
	case CIPHER_MYSTRIUM:
		return !mystrium_decrypt(key.mystrium, data, data, len, iv, iv_size);
	case CIPHER_MYSTERION_XTS:
		return !mystrium_mysterion_xts_decrypt(key.mysterion, data, data, len, iv);
	case CIPHER_SANSE:
		return !mystrium_sanse_decrypt(key.sanse, data, data, len, tag, iv, header, ad_size);
	case CIPHER_GIMLI:
		return !mystrium_gimli_decrypt(key.gimli, data, data, len, tag, iv, header, ad_size);
	case CIPHER_AES_XTS:
	case CIPHER_AES_CBC:
	case CIPHER_AES_CBC_ESSIV:
		return aes_crypt(key.aes, data, len, iv, false);
	case CIPHER_ADIANTUM12:
	case CIPHER_ADIANTUM20:
		return adiantum_crypt(key.adiantum, data, len, iv, false);
	}
	return false;
}

bool encrypt_sector(enum cipher cipher, union sector_key key, u8 *data, size_t len, const u8 *iv)
{
	switch (cipher) {
	case CIPHER_MYSTRIUM:
		return !mystrium_encrypt(key.mystrium, data, data, len, iv, MYSTRIUM_TWEAK_KERNEL);
	case CIPHER_MYSTERION_XTS:
		return !mystrium_mysterion_xts_encrypt(key.mysterion, data, data, len, iv);
	case CIPHER_AES_XTS:
	case CIPHER_AES_CBC:
	case CIPHER_AES_CBC_ESSIV:
		return aes_crypt(key.aes, data, len, iv, true);
	case CIPHER_ADIANTUM12:
	case CIPHER_ADIANTUM20:
		return adiantum_crypt(key.adiantum, data, len, iv, true);
	case CIPHER_SANSE:
	case CIPHER_GIMLI:
		break;
	}
	return false;
}
