// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Crowley and Biggers, "Adiantum: length-preserving encryption for entry-level processors".
 * The right part of a message is its last 16 bytes.  Sums are little-endian, modulo 2^128.
 *
 *	encryption			decryption
 *	P_M = P_R + H(T, P_L)		C_M = C_R + H(T, C_L)
 *	C_M = E(P_M)			P_L = C_L ^ S(C_M)
 *	C_L = P_L ^ S(C_M)		P_M = D(C_M)
 *	C_R = C_M - H(T, C_L)		P_R = P_M - H(T, P_L)
 *
 * No branch or index depends on a secret.  The one block of AES is OpenSSL's.
 */
#include <libcryptsetup.h>

#include "adiantum.h"
#include "aes.h"
#include "poly1305.h"
#include "xchacha.h"

#define NH_UNIT		16
#define NH_CHUNK	1024
#define NH_PASSES	4	/* each starts one unit further into the key */

struct adiantum_key {
	unsigned int rounds;
	struct aes_key *aes;
	u8 stream[XCHACHA_KEY_SIZE];
	struct {	/* in the order of the keystream that they are cut from */
		u8 aes[32];
		u8 tweak[POLY1305_BLOCK];
		u8 message[POLY1305_BLOCK];
		u8 nh[NH_CHUNK + (NH_PASSES - 1) * NH_UNIT];
	} derived;
};

/* S(@input), which is XChaCha with the nonce @input || 1 || 0 ... */
static void xor_stream(const struct adiantum_key *key, const void *input, size_t input_len,
		       u8 *data, size_t len)
{
	u8 nonce[XCHACHA_NONCE_SIZE] = {};

	memcpy(nonce, input, input_len);
	nonce[input_len] = 1;
	xchacha_xor(key->stream, nonce, key->rounds, data, len);
	memzero_explicit(nonce, sizeof(nonce));
}

int adiantum_key_new(struct adiantum_key **result, unsigned int rounds,
		     const u8 bytes[ADIANTUM_KEY_SIZE])
{
	struct adiantum_key *key = crypt_safe_alloc(sizeof(*key));
	int error;

	if (!key)
		return -ENOMEM;
	*key = (struct adiantum_key){ .rounds = rounds };
	memcpy(key->stream, bytes, sizeof(key->stream));
	xor_stream(key, "", 0, (u8 *)&key->derived, sizeof(key->derived));
	error = aes_key_new(&key->aes, AES_ECB, key->derived.aes, sizeof(key->derived.aes));
	if (error)
		adiantum_key_free(key);
	else
		*result = key;
	return error;
}

void adiantum_key_free(struct adiantum_key *key)
{
	if (key)
		aes_key_free(key->aes);
	crypt_safe_free(key);
}

static u64 nh_pass(const u8 *key, const u8 *chunk, size_t len)
{
	u64 sum = 0;

#define KEYED_WORD(at) (get_unaligned_le32(&chunk[at]) + get_unaligned_le32(&key[at]))
	for (size_t at = 0; at < len; at += NH_UNIT)
		sum += mul_u32_u32(KEYED_WORD(at), KEYED_WORD(at + 8)) +
		       mul_u32_u32(KEYED_WORD(at + 4), KEYED_WORD(at + 12));
	return sum;
}

/* To subtract is to add the complement, and one. */
static void add_or_subtract(u8 block[AES_BLOCK], const u8 term[AES_BLOCK], bool subtract)
{
	u32 complement = -(u32)subtract;
	u64 sum = subtract;

	for (size_t at = 0; at < AES_BLOCK; at += 4, sum >>= 32) {
		sum += (u64)get_unaligned_le32(&block[at]) +
		       (get_unaligned_le32(&term[at]) ^ complement);
		put_unaligned_le32(sum, &block[at]);
	}
}

/* H(T, L) is this hash of L's length and T, plus Poly1305 of NH of each chunk of L. */
static void hash_tweak(const struct adiantum_key *key, const u8 *tweak, size_t left_len, u8 *hash)
{
	u8 bits[POLY1305_BLOCK] = {};
	struct poly1305 poly;

	put_unaligned_le64(8 * (u64)left_len, bits);
	poly1305_start(&poly, key->derived.tweak);
	poly1305_absorb(&poly, bits, sizeof(bits));
	poly1305_absorb(&poly, tweak, ADIANTUM_TWEAK_SIZE);
	poly1305_finish(&poly, hash);
}

/* Add H(T, L) to the right part, which follows @left, or subtract it. */
static void apply_hash(const struct adiantum_key *key, const u8 *tweak_hash, u8 *left, size_t len,
		       bool subtract)
{
	u8 nh[NH_PASSES * sizeof(u64)], hash[POLY1305_BLOCK];
	struct poly1305 poly;

	poly1305_start(&poly, key->derived.message);
	for (size_t done = 0; done < len; done += NH_CHUNK) {
		for (size_t pass = 0; pass < NH_PASSES; pass++)
			put_unaligned_le64(nh_pass(&key->derived.nh[pass * NH_UNIT], left + done,
						   min_t(size_t, len - done, NH_CHUNK)),
					   &nh[pass * sizeof(u64)]);
		poly1305_absorb(&poly, nh, sizeof(nh));
	}
	poly1305_finish(&poly, hash);
	add_or_subtract(hash, tweak_hash, false);
	add_or_subtract(left + len, hash, subtract);
	memzero_explicit(nh, sizeof(nh));
	memzero_explicit(hash, sizeof(hash));
}

bool adiantum_crypt(const struct adiantum_key *key, u8 *data, size_t len,
		    const u8 tweak[ADIANTUM_TWEAK_SIZE], bool enc)
{
	size_t left_len = len - AES_BLOCK;
	u8 *right = data + left_len, tweak_hash[POLY1305_BLOCK];
	bool done;

	hash_tweak(key, tweak, left_len, tweak_hash);
	apply_hash(key, tweak_hash, data, left_len, false);
	if (!enc)
		xor_stream(key, right, AES_BLOCK, data, left_len);
	done = aes_crypt(key->aes, right, AES_BLOCK, NULL, enc);
	if (enc)
		xor_stream(key, right, AES_BLOCK, data, left_len);
	apply_hash(key, tweak_hash, data, left_len, true);
	memzero_explicit(tweak_hash, sizeof(tweak_hash));
	return done;
}
