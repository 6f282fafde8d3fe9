/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libmystrium: the ciphers of the kernel modules, for any program.  See libmystrium(3).
 *
 * A function that returns int gives 0 or a negative errno value, and after any error
 * but -EBADMSG has written nothing.  Any number of threads may use one key at once.
 * Data needs no alignment.  @dst is @src, or does not overlap it.
 */
#ifndef MYSTRIUM_H
#define MYSTRIUM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes.  Use 32 random ones, and never one key for two algorithms. */
#define MYSTRIUM_KEY_MIN	32
#define MYSTRIUM_KEY_MAX	63

#define MYSTRIUM_TWEAK_MIN	1
#define MYSTRIUM_TWEAK_MAX	63
/* The size of the tweak under dm-crypt and AF_ALG */
#define MYSTRIUM_TWEAK_KERNEL	32

#define MYSTRIUM_MESSAGE_MIN	129

/* The code that this CPU runs, as in a driver's name: "neon", "generic" and so on */
const char *mystrium_backend(void);

/* Mystrium, a tweakable wide-block cipher */

struct mystrium_key;

/* The key is locked in memory if the limits allow it, and is left out of core dumps. */
int mystrium_key_new(struct mystrium_key **key, const void *bytes, size_t len);

/* Wipes the key, which may be NULL. */
void mystrium_key_free(struct mystrium_key *key);

int mystrium_encrypt(const struct mystrium_key *key, void *dst, const void *src, size_t len,
		     const void *tweak, size_t tweak_len);
int mystrium_decrypt(const struct mystrium_key *key, void *dst, const void *src, size_t len,
		     const void *tweak, size_t tweak_len);

/* dm-crypt's IV mode "plain", which keeps 32 bits of the number, and not "plain64" */
#define MYSTRIUM_IV_PLAIN		0x1U
/* dm-crypt's option iv_large_sectors */
#define MYSTRIUM_IV_LARGE_SECTORS	0x2U

/*
 * Do to a run of whole sectors what dm-crypt does.  @sector_size is 512, 1024, 2048
 * or 4096.  Whatever it is, @first counts 512-byte units from the start of the
 * volume, plus any IV offset.
 */
int mystrium_encrypt_sectors(const struct mystrium_key *key, void *dst, const void *src,
			     size_t len, size_t sector_size, uint64_t first, unsigned int flags);
int mystrium_decrypt_sectors(const struct mystrium_key *key, void *dst, const void *src,
			     size_t len, size_t sector_size, uint64_t first, unsigned int flags);

/* Xymmer, which turns a key and a sequence of strings into any amount of output */

struct mystrium_xymmer_key;

struct mystrium_string {
	const void *data;
	size_t len;
};

int mystrium_xymmer_key_new(struct mystrium_xymmer_key **key, const void *bytes, size_t len);
void mystrium_xymmer_key_free(struct mystrium_xymmer_key *key);

/*
 * @dst = @src ^ the output for @count strings, at least one, from its byte @offset on.
 * With a @src of NULL, @dst gets the output itself.
 */
int mystrium_xymmer(const struct mystrium_xymmer_key *key, void *dst, const void *src, size_t len,
		    const struct mystrium_string *strings, size_t count, uint64_t offset);

/* Xymmer-SANSE, an authenticated cipher that is safe when a nonce repeats */

#define MYSTRIUM_NONCE_SIZE	16
#define MYSTRIUM_TAG_SIZE	16

struct mystrium_sanse_key;

int mystrium_sanse_key_new(struct mystrium_sanse_key **key, const void *bytes, size_t len);
void mystrium_sanse_key_free(struct mystrium_sanse_key *key);

int mystrium_sanse_encrypt(const struct mystrium_sanse_key *key, void *dst, const void *src,
			   size_t len, void *tag, const void *nonce, const void *ad, size_t ad_len);

/* Gives -EBADMSG, and zeros in @dst, unless @tag is right. */
int mystrium_sanse_decrypt(const struct mystrium_sanse_key *key, void *dst, const void *src,
			   size_t len, const void *tag, const void *nonce, const void *ad,
			   size_t ad_len);

/* Gimli-Cipher, which works in the same way, but whose nonce must never repeat */

#define MYSTRIUM_GIMLI_KEY_SIZE	32

struct mystrium_gimli_key;

int mystrium_gimli_key_new(struct mystrium_gimli_key **key, const void *bytes, size_t len);
void mystrium_gimli_key_free(struct mystrium_gimli_key *key);

int mystrium_gimli_encrypt(const struct mystrium_gimli_key *key, void *dst, const void *src,
			   size_t len, void *tag, const void *nonce, const void *ad, size_t ad_len);
int mystrium_gimli_decrypt(const struct mystrium_gimli_key *key, void *dst, const void *src,
			   size_t len, const void *tag, const void *nonce, const void *ad,
			   size_t ad_len);

/* Gimli-Hash */

#define MYSTRIUM_GIMLI_DIGEST_SIZE 32

void mystrium_gimli_hash(void *digest, const void *src, size_t len);

/* Mysterion in XTS, on one or more whole blocks of 16 bytes, with a tweak of 16 */

#define MYSTRIUM_MYSTERION_XTS_KEY_SIZE 32

struct mystrium_mysterion_xts_key;

int mystrium_mysterion_xts_key_new(struct mystrium_mysterion_xts_key **key, const void *bytes,
				   size_t len);
void mystrium_mysterion_xts_key_free(struct mystrium_mysterion_xts_key *key);

int mystrium_mysterion_xts_encrypt(const struct mystrium_mysterion_xts_key *key, void *dst,
				   const void *src, size_t len, const void *tweak);
int mystrium_mysterion_xts_decrypt(const struct mystrium_mysterion_xts_key *key, void *dst,
				   const void *src, size_t len, const void *tweak);

/* Mysterion on one or more whole blocks, each by itself: for building other modes */

#define MYSTRIUM_MYSTERION_ECB_KEY_SIZE 16

struct mystrium_mysterion_ecb_key;

int mystrium_mysterion_ecb_key_new(struct mystrium_mysterion_ecb_key **key, const void *bytes,
				   size_t len);
void mystrium_mysterion_ecb_key_free(struct mystrium_mysterion_ecb_key *key);

int mystrium_mysterion_ecb_encrypt(const struct mystrium_mysterion_ecb_key *key, void *dst,
				   const void *src, size_t len);
int mystrium_mysterion_ecb_decrypt(const struct mystrium_mysterion_ecb_key *key, void *dst,
				   const void *src, size_t len);

/* Chaskey, a MAC with a tag of MYSTRIUM_TAG_SIZE bytes */

#define MYSTRIUM_CHASKEY_KEY_SIZE 16

struct mystrium_chaskey_key;

/* @rounds is 8, 12 or 16. */
int mystrium_chaskey_key_new(struct mystrium_chaskey_key **key, const void *bytes, size_t len,
			     unsigned int rounds);
void mystrium_chaskey_key_free(struct mystrium_chaskey_key *key);

void mystrium_chaskey(const struct mystrium_chaskey_key *key, void *tag, const void *src,
		      size_t len);

/* Gives -EBADMSG unless @tag is right.  The comparison takes constant time. */
int mystrium_chaskey_verify(const struct mystrium_chaskey_key *key, const void *tag,
			    const void *src, size_t len);

/* CryptMT3, a stream cipher.  libmystrium(3) has a note on its patent. */

/* Of a key and of an IV, in steps of the smallest.  The kernel's IV is the smallest. */
#define MYSTRIUM_CRYPTMT3_SIZE_MIN	16
#define MYSTRIUM_CRYPTMT3_SIZE_MAX	256

struct mystrium_cryptmt3_key;

int mystrium_cryptmt3_key_new(struct mystrium_cryptmt3_key **key, const void *bytes, size_t len);
void mystrium_cryptmt3_key_free(struct mystrium_cryptmt3_key *key);

/* @dst = @src ^ the keystream.  Under one key, IVs must have one size and never repeat. */
int mystrium_cryptmt3(const struct mystrium_cryptmt3_key *key, void *dst, const void *src,
		      size_t len, const void *iv, size_t iv_len);

#ifdef __cplusplus
}
#endif

#endif /* MYSTRIUM_H */
