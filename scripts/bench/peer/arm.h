/* SPDX-License-Identifier: GPL-2.0-only */
/* Adiantum's parts on ARMv6 and ARMv7, from the kernel's assembly. */
#ifndef BENCH_PEER_ARM_H
#define BENCH_PEER_ARM_H

void hchacha_block_arm(const u32 *state, u32 *out, int rounds);
void __aes_arm_encrypt(const u32 *round_keys, int rounds, const u8 *in, u8 *out);
void __aes_arm_decrypt(const u32 *round_keys, int rounds, const u8 *in, u8 *out);

#define AES_ROUNDS	14

static void encrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	__aes_arm_encrypt(aes->key_enc, AES_ROUNDS, block, block);
}

static void decrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	__aes_arm_decrypt(aes->key_dec, AES_ROUNDS, block, block);
}

#if __ARM_ARCH >= 7

void chacha_4block_xor_neon(const u32 *state, u8 *dst, const u8 *src, int rounds,
			    unsigned int len);
void nh_neon(const u32 *key, const u8 *message, size_t len, u64 hash[4]);

static void chacha_neon(u32 *state, u8 *dst, const u8 *src, unsigned int len, int rounds)
{
	chacha_4block_xor_neon(state, dst, src, rounds, len);
}

/* For one block, the scalar HChaCha is faster than NEON. */
static const struct parts neon = {
	chacha_neon, 4 * CHACHA_BLOCK, hchacha_block_arm, nh_neon, encrypt_block, decrypt_block
};

#define FOR_EACH_DRIVER(driver) driver(neon, BACKEND_neon, NULL, &neon)

#else

void chacha_doarm(u8 *dst, const u8 *src, unsigned int len, const u32 *state, int rounds);
void nh_generic(const u32 *key, const u8 *message, size_t len, u64 hash[4]);

static void chacha_scalar(u32 *state, u8 *dst, const u8 *src, unsigned int len, int rounds)
{
	chacha_doarm(dst, src, len, state, rounds);
}

/* The kernel has NH only in C for these CPUs. */
static const struct parts scalar = {
	chacha_scalar, 4096, hchacha_block_arm, nh_generic, encrypt_block, decrypt_block
};

#define FOR_EACH_DRIVER(driver) driver(armv6, BACKEND_armv6, NULL, &scalar)

#endif

#endif /* BENCH_PEER_ARM_H */
