// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every operation of lib/, at lengths that reach every path, on every back end
 * and with SIMD refused.  Keys, tweaks and data are all cut from standard input,
 * a file, and valgrind is told that they are undefined.
 */
#include <err.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "../../lib/chaskey/chaskey.h"
#include "../../lib/cryptmt3/cryptmt3.h"
#include "../../lib/gimli/gimli.h"
#include "../../lib/mysterion/mysterion.h"
#include "../../lib/mystrium/mystrium.h"
#include "../../lib/sanse/sanse.h"

/* More than the stored masks, a SIMD region, and two turns of CryptMT3's ring */
#define LONG 4500

static struct {
	u8 key[CRYPTMT3_MAX_SIZE];
	u8 iv[CRYPTMT3_MAX_SIZE];
	u8 data[LONG];
} secret;

static u8 out[LONG];

/* Pieces that start and end both within a block and on its edge */
static const size_t pieces[] = { 0, 1, 14, 1, 16, 32, 64, 65, 2, 5, 200, LONG };

#define for_each(n, list) \
	for (const size_t *n = (list); n < (list) + ARRAY_SIZE(list); n++)

static bool simd_granted;

/* The linker puts this in simd_usable()'s place. */
bool __wrap_simd_usable(void)
{
	return simd_granted;
}

static void expect(int result, int expected)
{
	if (result != expected)
		errx(1, "a call gave %d, not %d", result, expected);
}

static void run_mystrium(enum backend backend)
{
	static const size_t tweak_sizes[] = { 1, MYSTRIUM_IV_SIZE };
	static const size_t lengths[] = { MYSTRIUM_MIN_SIZE, 223, 512, 1024, 2048, 4096, LONG };
	static struct multimix_long_masks long_masks;
	struct mystrium_key key;

	for (size_t size = MYSTRIUM_MIN_KEY_SIZE; size <= MYSTRIUM_MAX_KEY_SIZE; size++)
		expect(mystrium_setkey(&key, secret.key, size, backend), 0);
	for (size_t size = MYSTRIUM_MIN_TWEAK_SIZE; size <= MYSTRIUM_MAX_TWEAK_SIZE; size++)
		expect(mystrium_encrypt_message(&key, out, secret.data, lengths[0], secret.iv, size), 0);
	for_each(size, tweak_sizes) {
		for_each(len, lengths) {
			expect(mystrium_encrypt_message(&key, out, secret.data, *len, secret.iv, *size), 0);
			expect(mystrium_decrypt_message(&key, out, secret.data, *len, secret.iv, *size), 0);
			expect(mystrium_encrypt_message(&key, out, out, *len, secret.iv, *size), 0);
			expect(mystrium_decrypt_message(&key, out, out, *len, secret.iv, *size), 0);
		}
	}
	multimix_extend_key(&key.multimix, &long_masks);
	for_each(size, tweak_sizes)
		expect(mystrium_encrypt_message(&key, out, secret.data, LONG, secret.iv, *size), 0);
}

/* The fused pass chooses its batches by where in a stage it starts and ends. */
static void run_fused_pass(enum backend backend)
{
	static const size_t skips[] = { 0, 1, 26 * XYMMER_BLOCK_SIZE, 27 * XYMMER_BLOCK_SIZE };
	static const size_t lengths[] = {
		12 * XYMMER_BLOCK_SIZE, 13 * XYMMER_BLOCK_SIZE, 64 * XYMMER_BLOCK_SIZE, LONG
	};
	static struct multimix_long_masks long_masks;
	struct multimix_state state;
	struct xymmer_stream stream;
	struct multimix_key key;

	if (!backend_is_in(FUSED_BACKENDS, backend) || !simd_granted)
		return;
	expect(multimix_setkey(&key, secret.key, MULTIMIX_MIN_KEY_SIZE, backend), 0);
	for_each(skip, skips) {
		for_each(len, lengths) {
			multimix_init(&key, &state);
			xymmer_cipher_init(&key, &stream, secret.iv);
			xymmer_xor(&key, &stream, out, secret.data, *skip);
			for (int i = 0; i < 2; i++)
				xymmer_region(backend, xymmer_xor_and_update, &key, &stream, &state,
					      out, secret.data, *len);
		}
		if (*skip == 1)
			multimix_extend_key(&key, &long_masks);
	}
}

static void run_mystrium_in_pieces(enum backend backend, bool enc)
{
	size_t total = MYSTRIUM_HEAD_SIZE;
	u8 head[MYSTRIUM_HEAD_SIZE];
	struct mystrium_state state;
	struct mystrium_key key;

	for_each(len, pieces)
		total += *len;
	memcpy(head, secret.data, sizeof(head));
	expect(mystrium_setkey(&key, secret.key, MYSTRIUM_MIN_KEY_SIZE, backend), 0);
	expect(mystrium_begin(&state, &key, head, total, secret.iv, MYSTRIUM_IV_SIZE, enc), 0);
	for_each(len, pieces)
		mystrium_first_pass(&state, out, secret.data, *len);
	mystrium_turn(&state);
	for_each(len, pieces)
		mystrium_second_pass(&state, out, *len);
	mystrium_finish(&state);
}

static void run_xymmer(enum backend backend)
{
	struct multimix_state state;
	struct xymmer_stream stream;
	struct multimix_key key;

	expect(multimix_setkey(&key, secret.key, MULTIMIX_MIN_KEY_SIZE, backend), 0);
	multimix_init(&key, &state);
	/* An inlined memcpy() has a path for each class of sizes. */
	for (size_t len = 0; len < MULTIMIX_PAIR_SIZE; len++) {
		xymmer_update(&key, &state, secret.data, len);
		xymmer_update(&key, &state, secret.data, MULTIMIX_PAIR_SIZE - len);
	}
	multimix_init(&key, &state);
	for_each(len, pieces) {
		xymmer_update(&key, &state, secret.data, *len);
		xymmer_end_string(&key, &state);
		expect(xymmer_output(&key, &state, &stream, *len), 0);
		xymmer_xor(&key, &stream, out, secret.data, *len);
	}
	xymmer_hash_final(&key, &state, out);

	/* The assembly chooses its batches by the number of blocks. */
	for (size_t len = 0; len <= XYMMER_STAGE_SIZE; len += XYMMER_BLOCK_SIZE) {
		xymmer_cipher_init(&key, &stream, secret.iv);
		xymmer_xor(&key, &stream, out, secret.data, len);
	}
}

/* Whether a tag is right is public, but not where it is wrong. */
static void expect_verdict(int verdict, int expected)
{
	VALGRIND_MAKE_MEM_DEFINED(&verdict, sizeof(verdict));
	expect(verdict, expected);
}

/* The last byte is always wrong, and the secrets say which others are. */
static void forge(u8 tag[16])
{
	crypto_xor_cpy(tag, tag, secret.data, 15);
	tag[15] ^= 1;
}

static void run_sanse_in_pieces(const struct sanse_key *key)
{
	struct sanse_state sender, receiver;
	u8 tag[SANSE_TAG_SIZE];

	sanse_begin(&sender, key, secret.iv);
	for_each(len, pieces)
		sanse_associate(&sender, secret.data, *len);
	receiver = sender;
	sanse_begin_encryption(&sender);
	for_each(len, pieces)
		sanse_first_pass(&sender, out, secret.data, *len);
	sanse_turn(&sender);
	for_each(len, pieces)
		sanse_second_pass(&sender, out, *len);
	sanse_finish(&sender, tag);

	sanse_begin_decryption(&receiver, tag);
	for_each(len, pieces)
		sanse_decrypt_piece(&receiver, out, secret.data, *len);
	expect_verdict(sanse_verify(&receiver), -EBADMSG);
}

static void run_sanse(enum backend backend)
{
	static const size_t lengths[] = { 0, 1, 512, 1024, 2048, 4096, LONG }, ad_sizes[] = { 24, 100 };
	struct sanse_key key;
	u8 tag[SANSE_TAG_SIZE];

	expect(sanse_setkey(&key, secret.key, MULTIMIX_MIN_KEY_SIZE, backend), 0);
	run_sanse_in_pieces(&key);
	for_each(ad_len, ad_sizes) {
		const struct sanse_header header = { secret.iv, secret.data, *ad_len };

		for_each(len, lengths) {
			sanse_encrypt(&key, &header, out, secret.data, *len, tag);
			expect_verdict(sanse_decrypt(&key, &header, out, out, *len, tag), 0);
			sanse_encrypt(&key, &header, out, out, *len, tag);
			forge(tag);
			expect_verdict(sanse_decrypt(&key, &header, out, out, *len, tag), -EBADMSG);
		}
	}
}

static void run_gimli_cipher(enum backend backend, typeof(gimli_encrypt) crypt)
{
	struct gimli_state state, copy;
	u8 tag[GIMLI_TAG_SIZE];

	gimli_aead_init(&state, secret.key, secret.iv, backend);
	gimli_absorb(&state, secret.data, 2 * GIMLI_RATE + 1, backend);
	gimli_end_ad(&state, backend);
	for_each(len, pieces)
		crypt(&state, out, secret.data, *len, backend);
	copy = state;
	gimli_final(&copy, tag, sizeof(tag), backend);
	copy = state;
	expect_verdict(gimli_verify(&copy, tag, backend), 0);
	forge(tag);
	expect_verdict(gimli_verify(&state, tag, backend), -EBADMSG);
}

static void run_gimli_hash(enum backend backend)
{
	struct gimli_state state;

	gimli_hash_init(&state, 0);
	for_each(len, pieces)
		gimli_absorb(&state, secret.data, *len, backend);
	gimli_final(&state, out, GIMLI_DIGEST_SIZE + 1, backend);
}

static void run_chaskey(unsigned int rounds)
{
	struct chaskey_state state;
	struct chaskey_key key;

	expect(chaskey_setkey(&key, secret.key, CHASKEY_KEY_SIZE, rounds), 0);
	for (size_t len = 0; len <= 4 * CHASKEY_BLOCK_SIZE; len++) {
		chaskey_init(&key, &state);
		chaskey_update(&key, &state, secret.data, len / 2);
		chaskey_update(&key, &state, secret.data, len - len / 2);
		chaskey_final(&key, &state, out);
	}
}

static void run_cryptmt3(enum backend backend, size_t size)
{
	struct cryptmt3_state state;
	struct cryptmt3_key key;

	expect(cryptmt3_setkey(&key, secret.key, size, backend), 0);
	expect(cryptmt3_init(&key, &state, secret.iv, size), 0);
	for_each(len, pieces)
		cryptmt3_xor(&state, out, secret.data, *len);
}

static void run_mysterion(enum backend backend, bool enc)
{
	/* Single blocks, then partial and whole batches of each width */
	static const size_t counts[] = { 1, 5, 16, 17, 32, 39, LONG / MYSTERION_BLOCK_SIZE };
	struct mysterion_ecb_key key;

	expect(mysterion_ecb_setkey(&key, secret.key, MYSTERION_KEY_SIZE, backend), 0);
	for_each(blocks, counts)
		mysterion_ecb_crypt(&key, out, secret.data, *blocks, enc);
}

static void run_all(enum backend backend)
{
	run_mystrium(backend);
	run_mystrium_in_pieces(backend, true);
	run_mystrium_in_pieces(backend, false);
	run_fused_pass(backend);
	run_xymmer(backend);
	run_sanse(backend);
	run_gimli_cipher(backend, gimli_encrypt);
	run_gimli_cipher(backend, gimli_decrypt);
	run_gimli_hash(backend);
	for (unsigned int rounds = 8; rounds <= 16; rounds += 4)
		run_chaskey(rounds);
	run_cryptmt3(backend, CRYPTMT3_ROW_SIZE);
	run_cryptmt3(backend, CRYPTMT3_MAX_SIZE);
	run_mysterion(backend, true);
	run_mysterion(backend, false);
}

int main(void)
{
	expect(read(STDIN_FILENO, &secret, sizeof(secret)), sizeof(secret));
	VALGRIND_MAKE_MEM_UNDEFINED(&secret, sizeof(secret));
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++) {
		if (!backend_available(backend))
			errx(1, "this CPU, or its emulator, cannot run %s", backend_name(backend));
		simd_granted = true;
		run_all(backend);
		simd_granted = false;
		if (backend != BACKEND_generic)
			run_all(backend);
	}
	return 0;
}
