// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the calls of lib/ leave behind.  Each scenario runs twice, with different
 * secrets, and any byte that then differs depends on them.  A line gives its
 * name, its implementation, and the longest run of such bytes in two places:
 *
 *  - the contexts, of which a scenario either finishes or reuses each;
 *  - the stack, where a call keeps contexts of its own.
 *
 * checkpatch-ignore: COMPLEX_MACRO
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "../../lib/chaskey/chaskey.h"
#include "../../lib/cryptmt3/cryptmt3.h"
#include "../../lib/gimli/gimli.h"
#include "../../lib/mysterion/mysterion.h"
#include "../../lib/mystrium/mystrium.h"
#include "../../lib/sanse/sanse.h"

/* Past the stored masks, and ending in part of a block */
#define LONG 4500

struct contexts {
	struct mystrium_key mystrium_key;
	struct mystrium_state mystrium;
	struct multimix_key multimix_key;
	struct multimix_state multimix;
	struct xymmer_stream xymmer;
	struct sanse_key sanse_key;
	struct sanse_state sanse;
	struct gimli_state gimli;
	struct chaskey_key chaskey_key;
	struct chaskey_state chaskey;
	struct cryptmt3_key cryptmt3_key;
	struct cryptmt3_state cryptmt3;
	struct mysterion_key mysterion_key;
	struct mysterion_ecb_key ecb_key;
};

/* Only @checked has to be free of secrets at the end.  @live is for its owner to wipe. */
static struct contexts live, checked;
static u8 stack[16384] __aligned(16);

static const u8 public[CRYPTMT3_ROW_SIZE * 2];
static u8 secret[LONG], out[LONG];
static enum backend backend;

static void set_up(void)
{
	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = random() >> 8;
	mystrium_setkey(&live.mystrium_key, secret, MYSTRIUM_MIN_KEY_SIZE, backend);
	multimix_setkey(&live.multimix_key, secret, MULTIMIX_MIN_KEY_SIZE, backend);
	multimix_init(&live.multimix_key, &live.multimix);
	xymmer_cipher_init(&live.multimix_key, &live.xymmer, secret);
	sanse_setkey(&live.sanse_key, secret, MULTIMIX_MIN_KEY_SIZE, backend);
	chaskey_setkey(&live.chaskey_key, secret, CHASKEY_KEY_SIZE, 12);
	cryptmt3_setkey(&live.cryptmt3_key, secret, CRYPTMT3_MAX_SIZE, backend);
	cryptmt3_init(&live.cryptmt3_key, &live.cryptmt3, secret, CRYPTMT3_ROW_SIZE);
	mysterion_ecb_setkey(&live.ecb_key, secret, MYSTERION_KEY_SIZE, backend);
	memset(&checked, 0, sizeof(checked));
	memset(stack, 0, sizeof(stack));
}

/* A new key must leave nothing of the old one, however much longer that was. */
static void new_keys(void)
{
	mystrium_setkey(&checked.mystrium_key, secret, MYSTRIUM_MAX_KEY_SIZE, backend);
	mystrium_setkey(&checked.mystrium_key, public, MYSTRIUM_MIN_KEY_SIZE, backend);
	multimix_setkey(&checked.multimix_key, secret, MULTIMIX_MAX_KEY_SIZE, backend);
	multimix_setkey(&checked.multimix_key, public, MULTIMIX_MIN_KEY_SIZE, backend);
	chaskey_setkey(&checked.chaskey_key, secret, CHASKEY_KEY_SIZE, 16);
	chaskey_setkey(&checked.chaskey_key, public, CHASKEY_KEY_SIZE, 8);
	cryptmt3_setkey(&checked.cryptmt3_key, secret, CRYPTMT3_MAX_SIZE, backend);
	cryptmt3_setkey(&checked.cryptmt3_key, public, CRYPTMT3_ROW_SIZE, backend);
	mysterion_setkey(&checked.mysterion_key, secret, MYSTERION_KEY_SIZE);
	mysterion_setkey(&checked.mysterion_key, public, MYSTERION_KEY_SIZE);
	mysterion_ecb_setkey(&checked.ecb_key, secret, MYSTERION_KEY_SIZE, backend);
	mysterion_ecb_setkey(&checked.ecb_key, public, MYSTERION_KEY_SIZE, backend);
}

static void mystrium_key(void)
{
	mystrium_setkey(&live.mystrium_key, secret, MYSTRIUM_MAX_KEY_SIZE, backend);
}

static void mystrium_encrypt_sector(void)
{
	mystrium_encrypt_message(&live.mystrium_key, out, secret, 4096, public, MYSTRIUM_IV_SIZE);
}

static void mystrium_decrypt_sector(void)
{
	mystrium_decrypt_message(&live.mystrium_key, out, secret, 4096, public, MYSTRIUM_IV_SIZE);
}

static void mystrium_any_message(void)
{
	mystrium_encrypt_message(&live.mystrium_key, out, secret, LONG, public, 1);
}

static void mystrium_pieces(void)
{
	struct mystrium_state *state = &checked.mystrium;
	size_t body = LONG - MYSTRIUM_HEAD_SIZE;

	memcpy(out, secret, MYSTRIUM_HEAD_SIZE);
	mystrium_begin(state, &live.mystrium_key, out, LONG, public, 1, false);
	mystrium_first_pass(state, out + MYSTRIUM_HEAD_SIZE, secret, body);
	mystrium_turn(state);
	mystrium_second_pass(state, out + MYSTRIUM_HEAD_SIZE, body);
	mystrium_finish(state);
}

/* Later calls would overwrite what this leaves on the stack. */
static void mystrium_halfway(void)
{
	memcpy(out, secret, MYSTRIUM_HEAD_SIZE);
	mystrium_begin(&live.mystrium, &live.mystrium_key, out, MYSTRIUM_MIN_SIZE, public, 1, true);
	mystrium_first_pass(&live.mystrium, out + MYSTRIUM_HEAD_SIZE, secret, 1);
	mystrium_turn(&live.mystrium);
}

static void xymmer_key(void)
{
	multimix_setkey(&live.multimix_key, secret, MULTIMIX_MAX_KEY_SIZE, backend);
}

static void xymmer_input(void)
{
	xymmer_update(&live.multimix_key, &live.multimix, secret, LONG);
}

static void xymmer_hash(void)
{
	multimix_init(&live.multimix_key, &checked.multimix);
	xymmer_update(&live.multimix_key, &checked.multimix, secret, LONG);
	xymmer_hash_final(&live.multimix_key, &checked.multimix, out);
}

static void xymmer_cipher_start(void)
{
	xymmer_cipher_init(&live.multimix_key, &live.xymmer, secret);
}

static void xymmer_whole_blocks(void)
{
	xymmer_xor(&live.multimix_key, &live.xymmer, out, secret, XYMMER_STAGE_SIZE);
}

static void xymmer_part_of_block(void)
{
	xymmer_xor(&live.multimix_key, &live.xymmer, out, secret, 1);
}

static const struct sanse_header header = { public, public, 24 };

static void sanse_key(void)
{
	sanse_setkey(&live.sanse_key, secret, MULTIMIX_MAX_KEY_SIZE, backend);
}

static void sanse_sector(void)
{
	sanse_encrypt(&live.sanse_key, &header, out, secret, 4096, out + 4096);
}

static void sanse_forged_sector(void)
{
	sanse_decrypt(&live.sanse_key, &header, out, secret, 4096, public);
}

static void sanse_pieces(void)
{
	sanse_begin(&checked.sanse, &live.sanse_key, public);
	sanse_begin_encryption(&checked.sanse);
	sanse_first_pass(&checked.sanse, out, secret, LONG);
	sanse_turn(&checked.sanse);
	sanse_second_pass(&checked.sanse, out, LONG);
	sanse_finish(&checked.sanse, out);
}

static void sanse_forged_pieces(void)
{
	sanse_begin(&checked.sanse, &live.sanse_key, public);
	sanse_begin_decryption(&checked.sanse, public);
	sanse_decrypt_piece(&checked.sanse, out, secret, LONG);
	sanse_verify(&checked.sanse);
}

static void gimli_encryption(void)
{
	gimli_aead_init(&checked.gimli, secret, public, backend);
	gimli_end_ad(&checked.gimli, backend);
	gimli_encrypt(&checked.gimli, out, secret, LONG, backend);
	gimli_final(&checked.gimli, out, GIMLI_TAG_SIZE, backend);
}

static void gimli_forgery(void)
{
	gimli_aead_init(&checked.gimli, secret, public, backend);
	gimli_end_ad(&checked.gimli, backend);
	gimli_decrypt(&checked.gimli, out, secret, LONG, backend);
	gimli_verify(&checked.gimli, public, backend);
}

static void chaskey_tag(void)
{
	chaskey_init(&live.chaskey_key, &checked.chaskey);
	chaskey_update(&live.chaskey_key, &checked.chaskey, secret, LONG);
	chaskey_final(&live.chaskey_key, &checked.chaskey, out);
}

static void cryptmt3_start(void)
{
	cryptmt3_init(&live.cryptmt3_key, &live.cryptmt3, public, CRYPTMT3_ROW_SIZE);
}

static void cryptmt3_keystream(void)
{
	cryptmt3_xor(&live.cryptmt3, out, secret, LONG);
}

static void mysterion_key(void)
{
	mysterion_ecb_setkey(&live.ecb_key, secret, MYSTERION_KEY_SIZE, backend);
}

static void mysterion_block(void)
{
	mysterion_encrypt(&live.ecb_key.single, out, secret);
}

static void mysterion_batch(void)
{
	mysterion_ecb_crypt(&live.ecb_key, out, secret, MYSTERION_SIMD_BATCH, false);
}

#define BIT_OF(name, ...) (1 << BACKEND_##name) |
#define SCENARIO(function, list) { #function, function, WITH_GENERIC(list, BIT_OF) 0 }

static const struct scenario {
	const char *name;
	void (*run)(void);
	unsigned int backends;
} scenarios[] = {
	SCENARIO(new_keys, ALL_BACKENDS),
	SCENARIO(mystrium_key, ALL_BACKENDS),
	SCENARIO(mystrium_encrypt_sector, ALL_BACKENDS),
	SCENARIO(mystrium_decrypt_sector, ALL_BACKENDS),
	SCENARIO(mystrium_any_message, ALL_BACKENDS),
	SCENARIO(mystrium_pieces, ALL_BACKENDS),
	SCENARIO(mystrium_halfway, ALL_BACKENDS),
	SCENARIO(xymmer_key, ALL_BACKENDS),
	SCENARIO(xymmer_input, ALL_BACKENDS),
	SCENARIO(xymmer_hash, ALL_BACKENDS),
	SCENARIO(xymmer_cipher_start, ALL_BACKENDS),
	SCENARIO(xymmer_whole_blocks, ALL_BACKENDS),
	SCENARIO(xymmer_part_of_block, ALL_BACKENDS),
	SCENARIO(sanse_key, ALL_BACKENDS),
	SCENARIO(sanse_sector, ALL_BACKENDS),
	SCENARIO(sanse_forged_sector, ALL_BACKENDS),
	SCENARIO(sanse_pieces, ALL_BACKENDS),
	SCENARIO(sanse_forged_pieces, ALL_BACKENDS),
	SCENARIO(gimli_encryption, GIMLI_BACKENDS),
	SCENARIO(gimli_forgery, GIMLI_BACKENDS),
	SCENARIO(chaskey_tag, NO_BACKENDS),
	SCENARIO(cryptmt3_start, CRYPTMT3_BACKENDS),
	SCENARIO(cryptmt3_keystream, CRYPTMT3_BACKENDS),
	SCENARIO(mysterion_key, ALL_BACKENDS),
	SCENARIO(mysterion_block, MYSTERION_BACKENDS),
	SCENARIO(mysterion_batch, MYSTERION_BACKENDS),
};

static void run_on_stack(const struct scenario *scenario)
{
	static ucontext_t caller, callee;

	set_up();
	if (getcontext(&callee))
		err(1, "getcontext");
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	callee.uc_link = &caller;
	makecontext(&callee, scenario->run, 0);
	if (swapcontext(&caller, &callee))
		err(1, "swapcontext");
}

/* In whole words, since single bytes are often equal by chance */
static size_t longest_difference(const void *a, const void *b, size_t size)
{
	size_t longest = 0, run = 0;

	for (size_t i = 0; i < size; i += sizeof(u32)) {
		run = memcmp(a + i, b + i, sizeof(u32)) ? run + sizeof(u32) : 0;
		if (run > longest)
			longest = run;
	}
	return longest;
}

static void report(const struct scenario *scenario)
{
	static u8 first_stack[sizeof(stack)];
	static struct contexts first;

	run_on_stack(scenario);
	memcpy(&first, &checked, sizeof(first));
	memcpy(first_stack, stack, sizeof(stack));
	run_on_stack(scenario);
	printf("%s %s %zu %zu\n", scenario->name, backend_name(backend),
	       longest_difference(&first, &checked, sizeof(first)),
	       longest_difference(first_stack, stack, sizeof(stack)));
}

int main(void)
{
	for (backend = 0; backend < BACKEND_COUNT; backend++) {
		if (!backend_available(backend))
			errx(1, "this CPU, or its emulator, cannot run %s", backend_name(backend));
		for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
			if (scenarios[i].backends & 1 << backend)
				report(&scenarios[i]);
		}
	}
	return 0;
}
