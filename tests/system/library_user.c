// SPDX-License-Identifier: GPL-2.0-only
/* Uses all of the installed libmystrium.  test_library.py checks what it writes. */
#include <assert.h>
#include <errno.h>
#include <mystrium.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define THREADS	4
#define SIZE	8192

static unsigned char bytes[SIZE];
static struct mystrium_key *key;

/* The static library must keep its own function of this name to itself. */
int multimix_init;

static void *encrypt_message(void *out)
{
	unsigned char back[SIZE];

	for (int i = 0; i < 20; i++) {
		assert(!mystrium_encrypt(key, out, bytes, SIZE, bytes, 7));
		assert(!mystrium_decrypt(key, back, out, SIZE, bytes, 7));
		assert(!memcmp(back, bytes, SIZE));
	}
	return NULL;
}

static void messages_in_threads(void)
{
	static unsigned char out[THREADS][SIZE];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		assert(!pthread_create(&threads[i], NULL, encrypt_message, out[i]));
	for (int i = 0; i < THREADS; i++)
		assert(!pthread_join(threads[i], NULL));
	fwrite(out, sizeof(out), 1, stdout);
}

static void sectors(unsigned int flags)
{
	const uint64_t first = (1ULL << 34) - 4;
	unsigned char out[SIZE];

	assert(!mystrium_encrypt_sectors(key, out, bytes, SIZE, 2048, first, flags));
	fwrite(out, SIZE, 1, stdout);
	assert(!mystrium_decrypt_sectors(key, out, out, SIZE, 2048, first, flags));
	assert(!memcmp(out, bytes, SIZE));
}

static void xymmer(void)
{
	const struct mystrium_string strings[] = { { bytes, 100 }, { NULL, 0 } };
	struct mystrium_xymmer_key *key;
	unsigned char out[SIZE];

	assert(mystrium_xymmer_key_new(&key, bytes, MYSTRIUM_KEY_MIN - 1) == -EINVAL);
	assert(!mystrium_xymmer_key_new(&key, bytes, MYSTRIUM_KEY_MAX));
	assert(!mystrium_xymmer(key, out, NULL, 32, strings, 1, 0));
	assert(!mystrium_xymmer(key, out + 32, bytes, SIZE - 32, strings, 2, 5000));
	assert(mystrium_xymmer(key, out, bytes, SIZE, strings, 0, 0) == -EINVAL);
	assert(mystrium_xymmer(key, out, out + 1, 2, strings, 1, 0) == -EINVAL);
	fwrite(out, SIZE, 1, stdout);
	mystrium_xymmer_key_free(key);
}

#define TRY_AEAD(name) do {									\
	unsigned char out[1000 + MYSTRIUM_TAG_SIZE], back[1000], *tag = out + 1000;		\
	struct mystrium_##name##_key *key;							\
												\
	assert(mystrium_##name##_key_new(&key, bytes, 31) == -EINVAL);				\
	assert(!mystrium_##name##_key_new(&key, bytes, 32));					\
	assert(!mystrium_##name##_encrypt(key, out, bytes, 1000, tag, bytes, bytes, 5));	\
	fwrite(out, sizeof(out), 1, stdout);							\
	assert(!mystrium_##name##_decrypt(key, back, out, 1000, tag, bytes, bytes, 5));		\
	assert(!memcmp(back, bytes, 1000));							\
	assert(mystrium_##name##_decrypt(key, back, out, 1000, tag, bytes, NULL, 0) == -EBADMSG); \
	assert(!back[0] && !memcmp(back, back + 1, 999));					\
	mystrium_##name##_key_free(key);							\
} while (0)

static void mysterion(void)
{
	struct mystrium_mysterion_xts_key *key;
	unsigned char out[1024];

	assert(mystrium_mysterion_xts_key_new(&key, bytes, 16) == -EINVAL);
	assert(!mystrium_mysterion_xts_key_new(&key, bytes, 32));
	assert(mystrium_mysterion_xts_encrypt(key, out, bytes, 17, bytes) == -EINVAL);
	assert(!mystrium_mysterion_xts_encrypt(key, out, bytes, sizeof(out), bytes));
	fwrite(out, sizeof(out), 1, stdout);
	assert(!mystrium_mysterion_xts_decrypt(key, out, out, sizeof(out), bytes));
	assert(!memcmp(out, bytes, sizeof(out)));
	mystrium_mysterion_xts_key_free(key);
}

static void mysterion_ecb(void)
{
	struct mystrium_mysterion_ecb_key *key;
	unsigned char out[37 * 16];

	assert(mystrium_mysterion_ecb_key_new(&key, bytes, 32) == -EINVAL);
	assert(!mystrium_mysterion_ecb_key_new(&key, bytes, 16));
	assert(!mystrium_mysterion_ecb_encrypt(key, out, bytes, sizeof(out)));
	assert(mystrium_mysterion_ecb_encrypt(key, out, bytes, 0) == -EINVAL);
	assert(mystrium_mysterion_ecb_encrypt(key, out, bytes, 17) == -EINVAL);
	assert(mystrium_mysterion_ecb_decrypt(key, out, out + 16, 32) == -EINVAL);
	fwrite(out, sizeof(out), 1, stdout);
	assert(!mystrium_mysterion_ecb_decrypt(key, out, out, sizeof(out)));
	assert(!memcmp(out, bytes, sizeof(out)));
	mystrium_mysterion_ecb_key_free(key);
}

static void gimli_hash(void)
{
	unsigned char digest[MYSTRIUM_GIMLI_DIGEST_SIZE];

	for (size_t len = 0; len < 50; len++) {
		mystrium_gimli_hash(digest, len ? bytes : NULL, len);
		fwrite(digest, sizeof(digest), 1, stdout);
	}
}

static void chaskey(unsigned int rounds)
{
	struct mystrium_chaskey_key *key = NULL;
	unsigned char tag[MYSTRIUM_TAG_SIZE];

	assert(mystrium_chaskey_key_new(&key, bytes, 32, rounds) == -EINVAL && !key);
	assert(mystrium_chaskey_key_new(&key, bytes, 16, rounds + 1) == -EINVAL && !key);
	assert(!mystrium_chaskey_key_new(&key, bytes, 16, rounds));
	for (size_t len = 0; len < 50; len++) {
		mystrium_chaskey(key, tag, len ? bytes : NULL, len);
		fwrite(tag, sizeof(tag), 1, stdout);
		assert(!mystrium_chaskey_verify(key, tag, bytes, len));
		tag[len % sizeof(tag)] ^= 1;
		assert(mystrium_chaskey_verify(key, tag, bytes, len) == -EBADMSG);
	}
	mystrium_chaskey_key_free(key);
}

static void cryptmt3(size_t key_len, size_t iv_len)
{
	struct mystrium_cryptmt3_key *key = NULL;
	unsigned char out[SIZE - 3];

	assert(mystrium_cryptmt3_key_new(&key, bytes, key_len + 1) == -EINVAL && !key);
	assert(!mystrium_cryptmt3_key_new(&key, bytes, key_len));
	assert(!mystrium_cryptmt3(key, out, bytes, sizeof(out), bytes + 1, iv_len));
	assert(!mystrium_cryptmt3(key, NULL, NULL, 0, bytes, iv_len));
	assert(mystrium_cryptmt3(key, out, bytes, 16, bytes, 0) == -EINVAL);
	assert(mystrium_cryptmt3(key, out, bytes, 16, bytes, 272) == -EINVAL);
	assert(mystrium_cryptmt3(key, out, out + 15, 16, bytes, iv_len) == -EINVAL);
	fwrite(out, sizeof(out), 1, stdout);
	assert(!mystrium_cryptmt3(key, out, out, sizeof(out), bytes + 1, iv_len));
	assert(!memcmp(out, bytes, sizeof(out)));
	mystrium_cryptmt3_key_free(key);
}

static void refusals(void)
{
	static const unsigned char zeros[SIZE];
	struct mystrium_key *unset = NULL;
	unsigned char out[SIZE] = {};

	assert(mystrium_key_new(&unset, bytes, MYSTRIUM_KEY_MAX + 1) == -EINVAL && !unset);
	mystrium_key_free(unset);
	assert(mystrium_encrypt(key, out, bytes, MYSTRIUM_MESSAGE_MIN - 1, bytes, 1) == -EINVAL);
	assert(mystrium_encrypt(key, out, bytes, 512, bytes, MYSTRIUM_TWEAK_MIN - 1) == -EINVAL);
	assert(mystrium_decrypt(key, out, bytes, 512, bytes, MYSTRIUM_TWEAK_MAX + 1) == -EINVAL);
	assert(mystrium_encrypt(key, out, out + 511, 512, bytes, 1) == -EINVAL);
	assert(mystrium_encrypt_sectors(key, out + 512, out, 1024, 512, 0, 0) == -EINVAL);
	assert(mystrium_encrypt_sectors(key, out, bytes, 1000, 512, 0, 0) == -EINVAL);
	assert(mystrium_encrypt_sectors(key, out, bytes, 512, 0, 0, 0) == -EINVAL);
	assert(mystrium_encrypt_sectors(key, out, bytes, 1536, 1536, 0, 0) == -EINVAL);
	assert(mystrium_decrypt_sectors(key, out, bytes, SIZE, SIZE, 0, 0) == -EINVAL);
	assert(mystrium_decrypt_sectors(key, out, bytes, 512, 512, 0, 4) == -EINVAL);
	assert(!memcmp(out, zeros, SIZE));
}

int main(void)
{
	for (int i = 0; i < SIZE; i++)
		bytes[i] = i % 251;
	assert(!mystrium_key_new(&key, bytes, MYSTRIUM_KEY_MIN));
	messages_in_threads();
	for (unsigned int flags = 0; flags < 4; flags++)
		sectors(flags);
	xymmer();
	TRY_AEAD(sanse);
	TRY_AEAD(gimli);
	mysterion();
	mysterion_ecb();
	gimli_hash();
	for (unsigned int rounds = 8; rounds <= 16; rounds += 4)
		chaskey(rounds);
	cryptmt3(MYSTRIUM_CRYPTMT3_SIZE_MIN, MYSTRIUM_CRYPTMT3_SIZE_MAX);
	cryptmt3(MYSTRIUM_CRYPTMT3_SIZE_MAX, MYSTRIUM_CRYPTMT3_SIZE_MIN);
	refusals();
	mystrium_key_free(key);
	return 0;
}
