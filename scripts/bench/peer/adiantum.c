// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adiantum-XChaCha12-AES on the kernel's primitives, with as little around them
 * as can be: no scatterlists, no wiping, and only for messages that
 * are a multiple of 512 bytes, as sectors are.
 *
 * checkpatch-ignore: COMPLEX_MACRO,NEW_TYPEDEFS
 */
#include <crypto/aes.h>
#include <crypto/internal/poly1305.h>

#include "../harness/harness.h"

#define CHACHA_ROUNDS	12
#define CHACHA_BLOCK	64
#define NH_CHUNK	1024
#define NH_KEY_WORDS	((NH_CHUNK + 48) / 4)

/* XORs up to a stride, and leaves the counter alone */
typedef void chacha_fn(u32 *state, u8 *dst, const u8 *src, unsigned int len, int rounds);

/* The kernel's code for one kind of CPU.  Each is a constant, so the calls are direct. */
struct parts {
	chacha_fn *chacha;
	size_t stride;
	void (*hchacha)(const u32 *state, u32 *out, int rounds);
	void (*nh)(const u32 *key, const u8 *message, size_t len, u64 hash[4]);
	void (*encrypt_block)(const struct crypto_aes_ctx *aes, u8 *block);
	void (*decrypt_block)(const struct crypto_aes_ctx *aes, u8 *block);
};

#ifdef __arm__
#include "arm.h"
#elif defined(__aarch64__)
#include "arm64.h"
#else
#include "x86.h"
#endif

/* A little-endian number modulo 2^128 */
struct block {
	u64 low, high;
};

struct chacha_state {
	u32 constants[4], key[8], counter[2], nonce[2];
} __aligned(16);

static struct {
	struct crypto_aes_ctx aes;
	struct chacha_state stream;
	struct poly1305_core_key header, body;
	u32 nh[NH_KEY_WORDS] __aligned(64);
} key __aligned(64);

static struct block add(struct block a, struct block b)
{
	return (struct block){ a.low + b.low, a.high + b.high + (a.low + b.low < a.low) };
}

static struct block subtract(struct block a, struct block b)
{
	return (struct block){ a.low - b.low, a.high - b.high - (a.low < b.low) };
}

/* The XChaCha nonce is @nonce followed by the 64-bit number @last. */
static __always_inline void xchacha(const struct parts *parts, u8 *dst, const u8 *src,
				    size_t len, struct block nonce, u32 last)
{
	struct chacha_state state = key.stream;

	*(struct block *)state.counter = nonce;
	parts->hchacha(state.constants, state.key, CHACHA_ROUNDS);
	*(struct block *)state.counter = (struct block){ 0, last };
	for (u8 *end = dst + len; dst < end; dst += parts->stride, src += parts->stride) {
		parts->chacha(state.constants, dst, src, min_t(size_t, end - dst, parts->stride),
			      CHACHA_ROUNDS);
		state.counter[0] += parts->stride / CHACHA_BLOCK;
	}
}

static struct block hash_header(size_t body_len, const u8 *tweak)
{
	struct block bits = { 8 * (u64)body_len, 0 }, digest;
	struct poly1305_state state = {};

	poly1305_core_blocks(&state, &key.header, &bits, 1, 1);
	poly1305_core_blocks(&state, &key.header, tweak, BENCH_IV_SIZE / POLY1305_BLOCK_SIZE, 1);
	poly1305_core_emit(&state, NULL, &digest);
	return digest;
}

static __always_inline struct block hash_body(const struct parts *parts,
					      const u8 *body, size_t len)
{
	struct poly1305_state state = {};
	struct block digest;
	u64 sums[4];

	for (size_t done = 0; done < len; done += NH_CHUNK) {
		parts->nh(key.nh, body + done, min_t(size_t, len - done, NH_CHUNK), sums);
		poly1305_core_blocks(&state, &key.body, sums, sizeof(sums) / POLY1305_BLOCK_SIZE, 1);
	}
	poly1305_core_emit(&state, NULL, &digest);
	return digest;
}

static __always_inline void expand_key(const struct parts *parts, const u8 *raw)
{
	union {
		struct {
			u8 aes[AES_KEYSIZE_256];
			u8 header[POLY1305_BLOCK_SIZE], body[POLY1305_BLOCK_SIZE];
			u32 nh[NH_KEY_WORDS];
		};
		u8 stream[round_up(AES_KEYSIZE_256 + 2 * POLY1305_BLOCK_SIZE + sizeof(key.nh), 512)];
	} derived = { .stream = {} };

	memcpy(key.stream.constants, "expand 32-byte k", sizeof(key.stream.constants));
	memcpy(key.stream.key, raw, sizeof(key.stream.key));
	xchacha(parts, derived.stream, derived.stream, sizeof(derived), (struct block){ 1, 0 }, 0);
	aes_expandkey(&key.aes, derived.aes, sizeof(derived.aes));
	poly1305_core_setkey(&key.header, derived.header);
	poly1305_core_setkey(&key.body, derived.body);
	memcpy(key.nh, derived.nh, sizeof(key.nh));
}

static __always_inline void crypt(const struct parts *parts, u8 *dst, const u8 *src, size_t len,
				  const u8 *tweak, bool enc)
{
	size_t body_len = len - sizeof(struct block);
	const struct block *tail = (const struct block *)(src + body_len);
	struct block header = hash_header(body_len, tweak);
	struct block middle = add(add(*tail, header), hash_body(parts, src, body_len));

	if (enc)
		parts->encrypt_block(&key.aes, (u8 *)&middle);
	/* As in the kernel, the stream runs on over the tail so as to do whole blocks. */
	xchacha(parts, dst, src, len, middle, 1);
	if (!enc)
		parts->decrypt_block(&key.aes, (u8 *)&middle);
	*(struct block *)(dst + body_len) =
		subtract(subtract(middle, header), hash_body(parts, dst, body_len));
}

#define DEFINE_DRIVER(name, level, available, parts)					\
static void setkey_##name(const u8 *raw, enum backend ours)			\
{										\
	(void)ours;								\
	expand_key(parts, raw);							\
}										\
										\
static void encrypt_##name(u8 *dst, const u8 *src, size_t len, const u8 *iv)	\
{										\
	crypt(parts, dst, src, len, iv, true);					\
}										\
										\
static void decrypt_##name(u8 *dst, const u8 *src, size_t len, const u8 *iv)	\
{										\
	crypt(parts, dst, src, len, iv, false);					\
}										\
										\
static const struct subject subjects_##name[] = {				\
	{ "adiantum-" #name, "encrypt", level, available, setkey_##name, encrypt_##name }, \
	{ "adiantum-" #name, "decrypt", level, available, setkey_##name, decrypt_##name }, \
};										\
ADD_SUBJECTS(subjects_##name)

FOR_EACH_DRIVER(DEFINE_DRIVER)
