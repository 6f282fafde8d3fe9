// SPDX-License-Identifier: GPL-2.0-or-later
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "aes.h"

struct aes_key {
	pthread_mutex_t lock;	/* each use changes a context */
	EVP_CIPHER_CTX *encrypting, *decrypting, *essiv;
};

static EVP_CIPHER_CTX *new_context(enum aes_mode mode, const u8 *bytes, size_t len, bool enc)
{
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	EVP_CIPHER *cipher;
	char name[32];
	bool keyed;

	snprintf(name, sizeof(name), "AES-%zu-%s", len * (mode == AES_XTS ? 4 : 8),
		 mode == AES_XTS ? "XTS" : mode == AES_ECB ? "ECB" : "CBC");
	cipher = EVP_CIPHER_fetch(NULL, name, NULL);
	keyed = context && cipher && EVP_CipherInit_ex2(context, cipher, bytes, NULL, enc, NULL) &&
		EVP_CIPHER_CTX_set_padding(context, 0);
	EVP_CIPHER_free(cipher);
	if (keyed)
		return context;
	EVP_CIPHER_CTX_free(context);
	return NULL;
}

static EVP_CIPHER_CTX *new_essiv_context(const u8 *bytes, size_t len)
{
	u8 hash[SHA256_DIGEST_LENGTH];
	EVP_CIPHER_CTX *context = NULL;

	if (EVP_Digest(bytes, len, hash, NULL, EVP_sha256(), NULL))
		context = new_context(AES_ECB, hash, sizeof(hash), true);
	memzero_explicit(hash, sizeof(hash));
	return context;
}

int aes_key_new(struct aes_key **result, enum aes_mode mode, const u8 *bytes, size_t len)
{
	struct aes_key *key = malloc(sizeof(*key));

	if (!key)
		return -ENOMEM;
	*key = (struct aes_key){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.encrypting = new_context(mode, bytes, len, true),
		.decrypting = new_context(mode, bytes, len, false),
		.essiv = mode == AES_CBC_ESSIV ? new_essiv_context(bytes, len) : NULL,
	};
	/* OpenSSL refuses an XTS key whose halves are equal. */
	if (!key->encrypting || !key->decrypting || (mode == AES_CBC_ESSIV && !key->essiv)) {
		aes_key_free(key);
		return -EKEYREJECTED;
	}
	*result = key;
	return 0;
}

void aes_key_free(struct aes_key *key)
{
	if (!key)
		return;
	EVP_CIPHER_CTX_free(key->encrypting);
	EVP_CIPHER_CTX_free(key->decrypting);
	EVP_CIPHER_CTX_free(key->essiv);
	free(key);
}

static bool run(EVP_CIPHER_CTX *context, u8 *out, const u8 *in, size_t len, const u8 *iv)
{
	int written;

	return (!iv || EVP_CipherInit_ex2(context, NULL, NULL, iv, -1, NULL)) &&
	       EVP_CipherUpdate(context, out, &written, in, len) && (size_t)written == len;
}

bool aes_crypt(struct aes_key *key, u8 *data, size_t len, const u8 *iv, bool enc)
{
	u8 secret_iv[AES_BLOCK];
	bool done;

	pthread_mutex_lock(&key->lock);
	done = (!key->essiv || run(key->essiv, secret_iv, iv, AES_BLOCK, NULL)) &&
	       run(enc ? key->encrypting : key->decrypting, data, data, len,
		   key->essiv ? secret_iv : iv);
	pthread_mutex_unlock(&key->lock);
	memzero_explicit(secret_iv, sizeof(secret_iv));
	return done;
}
