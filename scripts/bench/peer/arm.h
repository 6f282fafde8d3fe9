/* SPDX-License-Identifier: GPL-2.0-only */
/* Adiantum's parts on ARMv7, from the kernel's assembly. */
#ifndef BENCH_PEER_ARM_H
#define BENCH_PEER_ARM_H

void chacha_4block_xor_neon(const u32 *state, u8 *dst, const u8 *src, int rounds,
			    unsigned int len);
void hchacha_block_arm(const u32 *state, u32 *out, int rounds);
void nh_neon(const u32 *key, const u8 *message, size_t len, u64 hash[4]);
void __aes_arm_encrypt(const u32 *round_keys, int rounds, const u8 *in, u8 *out);
void __aes_arm_decrypt(const u32 *round_keys, int rounds, const u8 *in, u8 *out);

#define AES_ROUNDS	14
#define CHACHA_STRIDE	256

static void chacha_neon(u32 *state, u8 *dst, const u8 *src, unsigned int len, int rounds)
{
	chacha_4block_xor_neon(state, dst, src, rounds, len);
}

static void encrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	__aes_arm_encrypt(aes->key_enc, AES_ROUNDS, block, block);
}

static void decrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	__aes_arm_decrypt(aes->key_dec, AES_ROUNDS, block, block);
}

/* For one block, the scalar HChaCha is faster than NEON. */
static const struct parts neon = {
	chacha_neon, CHACHA_STRIDE, hchacha_block_arm, nh_neon, encrypt_block, decrypt_block
};

#define FOR_EACH_DRIVER(driver) driver(neon, BACKEND_neon, NULL, &neon)

#endif /* BENCH_PEER_ARM_H */
