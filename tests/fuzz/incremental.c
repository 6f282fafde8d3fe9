// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target for lib/.  One call of the C code on a whole message gives
 * the answer, which the message must also give in any pieces, in any place, and
 * with SIMD granted or refused at any call.  Decryption must undo encryption.
 *
 * The pieces and their guard pages are those of tests/lib/harness/, with the
 * fuzzer's input in the place of chance.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../../lib/chaskey/chaskey.h"
#include "../../lib/cryptmt3/cryptmt3.h"
#include "../../lib/gimli/gimli.h"
#include "../../lib/mysterion/mysterion.h"
#include "../../lib/mystrium/mystrium.h"
#include "../../lib/sanse/sanse.h"
#include "../lib/harness/harness.h"

/* More than two SIMD regions */
#define MAX_SIZE 9000

static struct bytes choices;
static enum backend backend;

/* The input over and over, of which keys and messages are parts */
static u8 material[2 * MAX_SIZE];
static u8 answer[MAX_SIZE], result[MAX_SIZE];

void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
	abort();
}

/* When the input has run out, the largest choice makes the rest one piece. */
size_t random_below(size_t limit)
{
	size_t choice = 0;

	for (size_t range = 1; range < limit; range <<= 8) {
		if (!choices.len)
			return limit - 1;
		choice = choice << 8 | *take(&choices, 1).data;
	}
	return limit ? choice % limit : 0;
}

typeof(simd_usable) __wrap_simd_usable;

bool __wrap_simd_usable(void)
{
	return random_below(4);
}

static struct bytes some_bytes(size_t min, size_t max)
{
	size_t len = min + random_below(max - min + 1);

	return (struct bytes){ &material[random_below(256)], len };
}

/* Short messages have as many edges as long ones, and take less time. */
static struct bytes some_message(size_t min)
{
	return some_bytes(min, random_below(4) ? min + 255 : MAX_SIZE);
}

static struct bytes answer_to(struct bytes message)
{
	return (struct bytes){ answer, message.len };
}

static struct bytes body(struct bytes message)
{
	return slice(message, MYSTRIUM_HEAD_SIZE, message.len - MYSTRIUM_HEAD_SIZE);
}

static void check_mystrium(const struct mystrium_key *key, struct bytes tweak,
			   struct bytes in, struct bytes out, bool enc)
{
	typeof(mystrium_encrypt_message) *crypt = enc ? mystrium_encrypt_message : mystrium_decrypt_message;
	u8 *whole = guarded_copy(in, anywhere());
	u8 head[MYSTRIUM_HEAD_SIZE];
	struct mystrium_state state;

	check(!crypt(key, whole, whole, in.len, tweak.data, tweak.len));
	check(equals(whole, out));
	guarded_free(whole);

	memcpy(head, in.data, sizeof(head));
	check(!mystrium_begin(&state, key, head, in.len, tweak.data, tweak.len, enc));
	for_each_mapped_piece(piece, body(in), body(in))
		mystrium_first_pass(&state, piece.dst, piece.src, piece.len);
	mystrium_turn(&state);
	for_each_mapped_piece(piece, body(in), body(out))
		mystrium_second_pass(&state, memmove(piece.dst, piece.src, piece.len), piece.len);
	mystrium_finish(&state);
	check(!memcmp(head, out.data, sizeof(head)));
}

static void fuzz_mystrium(void)
{
	struct bytes raw = some_bytes(MYSTRIUM_MIN_KEY_SIZE, MYSTRIUM_MAX_KEY_SIZE);
	struct bytes tweak = some_bytes(MYSTRIUM_MIN_TWEAK_SIZE, MYSTRIUM_MAX_TWEAK_SIZE);
	struct bytes plain = some_message(MYSTRIUM_MIN_SIZE);
	static struct mystrium_key key;

	if (!random_below(4)) {
		tweak.len = MYSTRIUM_IV_SIZE;
		plain.len = MYSTRIUM_MIN_SECTOR_SIZE << random_below(MYSTRIUM_SECTOR_SIZES);
	}
	check(!mystrium_setkey(&key, raw.data, raw.len, BACKEND_generic));
	check(!mystrium_encrypt_message(&key, answer, plain.data, plain.len, tweak.data, tweak.len));

	check(!mystrium_setkey(&key, raw.data, raw.len, backend));
	check_mystrium(&key, tweak, plain, answer_to(plain), true);
	check_mystrium(&key, tweak, answer_to(plain), plain, false);
}

/* Output after each of several strings.  The answer gets to its offset without seeking. */
static void fuzz_xymmer(void)
{
	struct bytes raw = some_bytes(MULTIMIX_MIN_KEY_SIZE, MULTIMIX_MAX_KEY_SIZE);
	static struct multimix_key generic, key;
	struct multimix_state whole, state;
	struct xymmer_stream stream;

	check(!multimix_setkey(&generic, raw.data, raw.len, BACKEND_generic));
	check(!multimix_setkey(&key, raw.data, raw.len, backend));
	multimix_init(&generic, &whole);
	multimix_init(&key, &state);
	for (size_t strings = 1 + random_below(3); strings; strings--) {
		struct bytes string = some_message(0), in = some_message(0), out = answer_to(in);
		size_t offset = random_below(in.len + 1);

		xymmer_update(&generic, &whole, string.data, string.len);
		xymmer_end_string(&generic, &whole);
		check(!xymmer_output(&generic, &whole, &stream, 0));
		xymmer_xor(&generic, &stream, answer, in.data, in.len);

		for_each_piece(piece, string)
			xymmer_update(&key, &state, piece.src, piece.len);
		xymmer_end_string(&key, &state);
		check(!xymmer_output(&key, &state, &stream, offset));
		take(&in, offset);
		take(&out, offset);
		for_each_mapped_piece(piece, in, out)
			xymmer_xor(&key, &stream, piece.dst, piece.src, piece.len);
	}
}

static void fuzz_sanse(void)
{
	struct bytes ad = some_message(0), plain = some_message(0);
	const struct sanse_header header = { material + 32, ad.data, ad.len };
	struct sanse_state sender, receiver;
	struct sanse_key key;
	u8 tag[SANSE_TAG_SIZE];

	check(!sanse_setkey(&key, material, 32, BACKEND_generic));
	sanse_encrypt(&key, &header, answer, plain.data, plain.len, tag);

	check(!sanse_setkey(&key, material, 32, backend));
	sanse_begin(&sender, &key, header.nonce);
	for_each_piece(piece, ad)
		sanse_associate(&sender, piece.src, piece.len);
	receiver = sender;
	sanse_begin_encryption(&sender);
	for_each_mapped_piece(piece, plain, plain)
		sanse_first_pass(&sender, piece.dst, piece.src, piece.len);
	sanse_turn(&sender);
	for_each_mapped_piece(piece, plain, answer_to(plain))
		sanse_second_pass(&sender, memmove(piece.dst, piece.src, piece.len), piece.len);
	sanse_finish(&sender, result);
	check(!memcmp(result, tag, sizeof(tag)));

	sanse_begin_decryption(&receiver, tag);
	for_each_mapped_piece(piece, answer_to(plain), plain)
		sanse_decrypt_piece(&receiver, piece.dst, piece.src, piece.len);
	check(!sanse_verify(&receiver));
}

/* The hash is this same sponge, from another start. */
static void fuzz_gimli(void)
{
	const u8 *key = material, *nonce = material + GIMLI_KEY_SIZE;
	struct bytes ad = some_message(0), plain = some_message(0);
	struct gimli_state sender, receiver, forged;
	u8 tag[GIMLI_TAG_SIZE];

	gimli_aead_init(&sender, key, nonce, BACKEND_generic);
	gimli_absorb(&sender, ad.data, ad.len, BACKEND_generic);
	gimli_end_ad(&sender, BACKEND_generic);
	gimli_encrypt(&sender, answer, plain.data, plain.len, BACKEND_generic);
	gimli_final(&sender, tag, sizeof(tag), BACKEND_generic);

	gimli_aead_init(&sender, key, nonce, backend);
	for_each_piece(piece, ad)
		gimli_absorb(&sender, piece.src, piece.len, backend);
	gimli_end_ad(&sender, backend);
	receiver = sender;
	for_each_mapped_piece(piece, plain, answer_to(plain))
		gimli_encrypt(&sender, piece.dst, piece.src, piece.len, backend);
	gimli_final(&sender, result, sizeof(tag), backend);
	check(!memcmp(result, tag, sizeof(tag)));

	for_each_mapped_piece(piece, answer_to(plain), plain)
		gimli_decrypt(&receiver, piece.dst, piece.src, piece.len, backend);
	forged = receiver;
	check(!gimli_verify(&receiver, tag, backend));
	tag[random_below(sizeof(tag))] ^= 1 + random_below(255);
	check(gimli_verify(&forged, tag, backend) == -EBADMSG);
}

static void fuzz_chaskey(void)
{
	struct bytes message = some_message(0);
	struct chaskey_state state;
	struct chaskey_key key;

	check(!chaskey_setkey(&key, material, CHASKEY_KEY_SIZE, 8 + 4 * random_below(3)));
	chaskey_init(&key, &state);
	chaskey_update(&key, &state, message.data, message.len);
	chaskey_final(&key, &state, answer);

	chaskey_init(&key, &state);
	for_each_piece(piece, message)
		chaskey_update(&key, &state, piece.src, piece.len);
	chaskey_final(&key, &state, result);
	check(!memcmp(result, answer, CHASKEY_TAG_SIZE));
}

static struct bytes some_rows(void)
{
	size_t len = CRYPTMT3_ROW_SIZE * (1 + random_below(CRYPTMT3_MAX_SIZE / CRYPTMT3_ROW_SIZE));

	return some_bytes(len, len);
}

static void fuzz_cryptmt3(void)
{
	struct bytes raw = some_rows(), iv = some_rows(), plain = some_message(0);
	struct cryptmt3_state state;
	struct cryptmt3_key key;

	check(!cryptmt3_setkey(&key, raw.data, raw.len, BACKEND_generic));
	check(!cryptmt3_init(&key, &state, iv.data, iv.len));
	cryptmt3_xor(&state, answer, plain.data, plain.len);

	check(!cryptmt3_setkey(&key, raw.data, raw.len, backend));
	check(!cryptmt3_init(&key, &state, iv.data, iv.len));
	for_each_mapped_piece(piece, answer_to(plain), plain)
		cryptmt3_xor(&state, piece.dst, piece.src, piece.len);
}

/* Batches against single blocks, which share no layout */
static void fuzz_mysterion(void)
{
	struct bytes plain = some_bytes(0, 3 * MYSTERION_SIMD_BATCH * MYSTERION_BLOCK_SIZE);
	size_t blocks = plain.len / MYSTERION_BLOCK_SIZE;
	struct mysterion_ecb_key key;
	u8 *data;

	plain.len = blocks * MYSTERION_BLOCK_SIZE;
	check(!mysterion_ecb_setkey(&key, material, MYSTERION_KEY_SIZE, backend));
	for (size_t at = 0; at < plain.len; at += MYSTERION_BLOCK_SIZE)
		mysterion_encrypt(&key.single, &answer[at], &plain.data[at]);

	data = guarded_bytes(plain.len, anywhere());
	mysterion_ecb_crypt(&key, data, plain.data, blocks, true);
	check(equals(data, answer_to(plain)));
	mysterion_ecb_crypt(&key, data, data, blocks, false);
	check(equals(data, plain));
	guarded_free(data);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t len)
{
	static void (*const algorithms[])(void) = {
		fuzz_mystrium, fuzz_xymmer, fuzz_gimli, fuzz_chaskey, fuzz_cryptmt3, fuzz_mysterion,
		fuzz_sanse,
	};

	if (!len)
		return 0;
	for (size_t at = 0; at < sizeof(material); at += len)
		memcpy(&material[at], data, min_t(size_t, len, sizeof(material) - at));
	choices = (struct bytes){ data, len };
	backend = random_below(BACKEND_COUNT - 1) + 1;
	check(backend_available(backend));
	algorithms[random_below(ARRAY_SIZE(algorithms))]();
	return 0;
}
