/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adiantum's parts on x86-64, from the kernel's assembly.
 *
 * checkpatch-ignore: COMPLEX_MACRO
 */
#ifndef BENCH_PEER_X86_H
#define BENCH_PEER_X86_H

chacha_fn chacha_4block_xor_ssse3, chacha_8block_xor_avx2, chacha_8block_xor_avx512vl;
void hchacha_block_ssse3(const u32 *state, u32 *out, int rounds);
void nh_sse2(const u32 *key, const u8 *message, size_t len, u64 hash[4]);
void nh_avx2(const u32 *key, const u8 *message, size_t len, u64 hash[4]);
void aesni_enc(const struct crypto_aes_ctx *aes, u8 *out, const u8 *in);
void aesni_dec(const struct crypto_aes_ctx *aes, u8 *out, const u8 *in);
void crypto_aes_encrypt(struct crypto_tfm *tfm, u8 *out, const u8 *in);
void crypto_aes_decrypt(struct crypto_tfm *tfm, u8 *out, const u8 *in);

static void encrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	aesni_enc(aes, block, block);
}

static void decrypt_block(const struct crypto_aes_ctx *aes, u8 *block)
{
	aesni_dec(aes, block, block);
}

/* A CPU whose best is SSSE3 lacks AES-NI, so there the kernel takes aes_generic's tables. */
static void encrypt_by_tables(const struct crypto_aes_ctx *aes, u8 *block)
{
	crypto_aes_encrypt((struct crypto_tfm *)aes, block, block);
}

static void decrypt_by_tables(const struct crypto_aes_ctx *aes, u8 *block)
{
	crypto_aes_decrypt((struct crypto_tfm *)aes, block, block);
}

static const struct parts ssse3 = {
	chacha_4block_xor_ssse3, 256, hchacha_block_ssse3, nh_sse2,
	encrypt_by_tables, decrypt_by_tables
}, avx2 = {
	chacha_8block_xor_avx2, 512, hchacha_block_ssse3, nh_avx2, encrypt_block, decrypt_block
}, avx512 = {
	chacha_8block_xor_avx512vl, 512, hchacha_block_ssse3, nh_avx2, encrypt_block, decrypt_block
};

static bool has_aes(void)
{
	return __builtin_cpu_supports("aes");
}

static bool has_avx512(void)
{
	return has_aes() && __builtin_cpu_supports("avx512vl") &&
	       __builtin_cpu_supports("avx512bw");
}

#define FOR_EACH_DRIVER(driver)				\
	driver(ssse3, BACKEND_ssse3, NULL, &ssse3)	\
	driver(avx2, BACKEND_avx2, has_aes, &avx2)	\
	driver(avx512, BACKEND_avx2, has_avx512, &avx512)

#endif /* BENCH_PEER_X86_H */
