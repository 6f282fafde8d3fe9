/* SPDX-License-Identifier: GPL-2.0-only */
/* Adiantum's parts on arm64 without AES instructions, from the kernel's assembly. */
#ifndef BENCH_PEER_ARM64_H
#define BENCH_PEER_ARM64_H

void chacha_4block_xor_neon(const u32 *state, u8 *dst, const u8 *src, int rounds,
			    unsigned int len);
void hchacha_block_neon(const u32 *state, u32 *out, int rounds);
void nh_neon(const u32 *key, const u8 *message, size_t len, u64 hash[4]);
void __aes_arm64_encrypt(const u32 *round_keys, u8 *out, const u8 *in, int rounds);
void __aes_arm64_decrypt(const u32 *round_keys, u8 *out, const u8 *in, int rounds);

#define AES_ROUNDS	14
/* Four blocks in vectors and a fifth in scalar registers */
#define CHACHA_STRIDE	320

static void chacha_neon(u32 *state, u8 *dst, const u8 *src, unsigned int len, int rounds)
{
	chacha_4block_xor_neon(state, dst, src, rounds, len);
}

static void encrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	__aes_arm64_encrypt(aes->key_enc, block, block, AES_ROUNDS);
}

static void decrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	__aes_arm64_decrypt(aes->key_dec, block, block, AES_ROUNDS);
}

static const struct parts neon = {
	chacha_neon, CHACHA_STRIDE, hchacha_block_neon, nh_neon, encrypt_block, decrypt_block
};

#define FOR_EACH_DRIVER(driver) driver(neon, BACKEND_neon, NULL, &neon)

#endif /* BENCH_PEER_ARM64_H */
