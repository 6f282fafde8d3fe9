// SPDX-License-Identifier: GPL-2.0-only
/* lib/gimli/gimli.h, for test_gimli_lib.py */
#include "../../lib/gimli/gimli.h"
#include "harness/harness.h"

struct message {
	struct bytes key, nonce, ad, plaintext, ciphertext, tag;
};

static void check_wiped_and_free(struct gimli_state *state)
{
	check(all_bytes_are(state, sizeof(*state), 0));
	guarded_free(state);
}

static void check_final(struct gimli_state *state, struct bytes expected, enum backend backend)
{
	u8 *out = guarded_bytes(expected.len, anywhere());

	gimli_final(state, out, expected.len, backend);
	check(equals(out, expected));
	guarded_free(out);
	check_wiped_and_free(state);
}

/* The right tag passes, and a wrong bit in any of its bytes does not. */
static void check_verify(struct gimli_state *state, struct bytes expected, enum backend backend)
{
	u8 *tag = guarded_copy(expected, anywhere());

	for (int i = 0; i < GIMLI_TAG_SIZE; i++) {
		struct gimli_state copy = *state;

		tag[i] ^= 1 << random_below(8);
		check(gimli_verify(&copy, tag, backend) == -EBADMSG);
		check(all_bytes_are(&copy, sizeof(copy), 0));
		tag[i] = expected.data[i];
	}
	check(!gimli_verify(state, tag, backend));
	guarded_free(tag);
	check_wiped_and_free(state);
}

/* Each input goes in whole in each placement, and then in pieces. */
#define IN_PIECES PLACEMENTS

static void absorb(struct gimli_state *state, struct bytes in, int way, enum backend backend)
{
	u8 *src;

	if (way == IN_PIECES) {
		for_each_piece(piece, in) {
			/* As after the import of a damaged state */
			state->pos += GIMLI_RATE * random_below(UINT32_MAX / GIMLI_RATE);
			gimli_absorb(state, piece.src, piece.len, backend);
		}
		return;
	}
	src = guarded_copy(in, way);
	gimli_absorb(state, src, in.len, backend);
	guarded_free(src);
}

static void convert(typeof(gimli_encrypt) crypt, struct gimli_state *state, struct bytes in,
		    struct bytes out, int way, enum backend backend)
{
	u8 *src, *dst;

	if (way == IN_PIECES) {
		for_each_mapped_piece(piece, in, out)
			crypt(state, piece.dst, piece.src, piece.len, backend);
		return;
	}
	src = guarded_copy(in, way);
	dst = guarded_bytes(in.len, way);
	crypt(state, dst, src, in.len, backend);
	check(equals(src, in) && equals(dst, out));
	guarded_free(dst);
	guarded_free(src);
}

static struct gimli_state *start(const struct message *m, int way, enum backend backend)
{
	struct gimli_state *state = guarded_object(sizeof(*state));
	u8 *key = guarded_copy(m->key, anywhere());
	u8 *nonce = guarded_copy(m->nonce, anywhere());

	gimli_aead_init(state, key, nonce, backend);
	guarded_free(nonce);
	guarded_free(key);
	absorb(state, m->ad, way, backend);
	gimli_end_ad(state, backend);
	return state;
}

/* The members of struct message */
static void test_aead(void)
{
	struct gimli_state *state;
	struct message m;
	enum backend backend;

	m.key = next_bytes();
	m.nonce = next_bytes();
	m.ad = next_bytes();
	m.plaintext = next_bytes();
	m.ciphertext = next_bytes();
	m.tag = next_bytes();
	while (next_implementation(GIMLI_BACKENDS, &backend)) {
		for (int way = 0; way <= IN_PIECES; way++) {
			state = start(&m, way, backend);
			convert(gimli_encrypt, state, m.plaintext, m.ciphertext, way, backend);
			check_final(state, m.tag, backend);

			state = start(&m, way, backend);
			convert(gimli_decrypt, state, m.ciphertext, m.plaintext, way, backend);
			check_verify(state, m.tag, backend);
		}
	}
}

/* l, message, digest */
static void test_hash(void)
{
	u32 l = next_number();
	struct bytes message = next_bytes(), digest = next_bytes();
	enum backend backend;

	while (next_implementation(GIMLI_BACKENDS, &backend)) {
		for (int way = 0; way <= IN_PIECES; way++) {
			struct gimli_state *state = guarded_object(sizeof(*state));

			gimli_hash_init(state, l);
			absorb(state, message, way, backend);
			state->pos |= ~(GIMLI_RATE - 1);
			check_final(state, digest, backend);
		}
	}
}

/* input, output */
static void test_permutation(void)
{
	struct bytes in = next_bytes(), out = next_bytes();
	enum backend backend;

	while (next_implementation(GIMLI_BACKENDS, &backend)) {
		struct gimli_state state;

		/* This does no more than to permute nonce || key. */
		gimli_aead_init(&state, in.data + GIMLI_NONCE_SIZE, in.data, backend);
		check(equals(state.s, out));
	}
}

const struct operation operations[] = {
	{ "aead", test_aead },
	{ "hash", test_hash },
	{ "permutation", test_permutation },
	{}
};
