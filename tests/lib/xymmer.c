// SPDX-License-Identifier: GPL-2.0-only
/* lib/xymmer/xymmer.h and the parts under it, for test_xymmer_lib.py */
#include "../../lib/xymmer/xymmer.h"
#include "harness/harness.h"

#define MAX_STRINGS 256

/* A string, and what to expect once it has ended; an empty digest asks nothing. */
struct step {
	struct bytes string, digest, input, output;
	u64 offset;
};

static struct g512_state load_state(struct bytes bytes)
{
	struct g512_state state;

	check(bytes.len == G512_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(state.w); i++)
		state.w[i] = get_unaligned_be64(bytes.data + 8 * i);
	return state;
}

static bool state_equals(const struct g512_state *state, struct bytes bytes)
{
	struct g512_state expected = load_state(bytes);

	return !memcmp(state, &expected, sizeof(expected));
}

static struct multimix_key *new_key(struct bytes raw, enum backend backend)
{
	struct multimix_key *key = guarded_object(sizeof(*key));

	check(!multimix_setkey(key, raw.data, raw.len, backend));
	return key;
}

static void check_no_output(const struct multimix_key *key,
			    const struct multimix_state *state)
{
	struct xymmer_stream *stream = guarded_object(sizeof(*stream));

	check(xymmer_output(key, state, stream, 0) == -EINVAL);
	check(all_bytes_are(stream, sizeof(*stream), UNTOUCHED));
	guarded_free(stream);
}

static void check_output(const struct multimix_key *key,
			 const struct multimix_state *state, const struct step *step)
{
	struct xymmer_stream *stream = guarded_object(sizeof(*stream));
	struct g512_state *digest = guarded_object(sizeof(*digest));

	multimix_digest(key, state, digest);
	check(state_equals(digest, step->digest));

	check(!xymmer_output(key, state, stream, step->offset));
	for_each_mapped_piece(piece, step->input, step->output)
		xymmer_xor(key, stream, piece.dst, piece.src, piece.len);
	guarded_free(digest);
	guarded_free(stream);
}

/* A state may be copied, so nothing can depend on where it lies. */
static struct multimix_state *move_state(struct multimix_state *old)
{
	struct multimix_state *new = guarded_object(sizeof(*new));

	*new = *old;
	memset(old, 0, sizeof(*old));
	guarded_free(old);
	return new;
}

static void run_steps(const struct multimix_key *key, const struct step *step,
		      size_t count)
{
	struct multimix_state *state = guarded_object(sizeof(*state));

	multimix_init(key, state);
	check_no_output(key, state);
	for (; count; count--, step++) {
		for_each_piece(piece, step->string) {
			xymmer_update(key, state, piece.src, piece.len);
			state = move_state(state);
		}
		if (step->string.len)
			check_no_output(key, state);
		xymmer_end_string(key, state);
		if (step->digest.len)
			check_output(key, state, step);
	}
	guarded_free(state);
}

/* key, and for each string: string, digest, offset, input, input ^ Xymmer */
static void test_deck(void)
{
	static struct step steps[MAX_STRINGS];
	struct bytes raw = next_bytes();
	size_t count;
	enum backend backend;

	for (count = 0; more_fields(); count++) {
		check(count < MAX_STRINGS);
		steps[count].string = next_bytes();
		steps[count].digest = next_bytes();
		steps[count].offset = next_number();
		steps[count].input = next_bytes();
		steps[count].output = next_bytes();
	}
	while (next_implementation(XYMMER_BACKENDS, &backend)) {
		struct multimix_key *key = new_key(raw, backend);

		run_steps(key, steps, count);
		guarded_free(key);
	}
}

/* key, the state at the start of a stage, input, input ^ the output from there */
static void test_stage(void)
{
	struct bytes raw = next_bytes();
	struct g512_state q = load_state(next_bytes());
	struct bytes input = next_bytes();
	struct bytes output = next_bytes();
	enum backend backend;

	while (next_implementation(XYMMER_BACKENDS, &backend)) {
		struct multimix_key *key = new_key(raw, backend);
		struct xymmer_stream stream = { .q = q };

		for_each_mapped_piece(piece, input, output)
			xymmer_xor(key, &stream, piece.dst, piece.src, piece.len);
		guarded_free(key);
	}
}

/* key, message, its hash, IV, the message encrypted */
static void test_hash_and_cipher(void)
{
	struct bytes raw = next_bytes(), message = next_bytes(), hash = next_bytes();
	struct bytes iv = next_bytes(), ciphertext = next_bytes();
	enum backend backend;

	while (next_implementation(XYMMER_BACKENDS, &backend)) {
		struct multimix_key *key = new_key(raw, backend);
		struct multimix_state *state = guarded_object(sizeof(*state));
		struct xymmer_stream *stream = guarded_object(sizeof(*stream));
		u8 *digest = guarded_bytes(XYMMER_DIGEST_SIZE, anywhere());
		u8 *iv_copy = guarded_copy(iv, anywhere());

		multimix_init(key, state);
		for_each_piece(piece, message)
			xymmer_update(key, state, piece.src, piece.len);
		xymmer_hash_final(key, state, digest);
		check(equals(digest, hash));
		check(all_bytes_are(state, sizeof(*state), 0));

		xymmer_cipher_init(key, stream, iv_copy);
		for_each_mapped_piece(piece, message, ciphertext)
			xymmer_xor(key, stream, piece.dst, piece.src, piece.len);

		guarded_free(iv_copy);
		guarded_free(digest);
		guarded_free(stream);
		guarded_free(state);
		guarded_free(key);
	}
}

/* rounds, input, output */
static void test_g512(void)
{
	unsigned int rounds = next_number();
	struct g512_state *state = guarded_object(sizeof(*state));

	*state = load_state(next_bytes());
	g512_permute(state, rounds);
	check(state_equals(state, next_bytes()));
	guarded_free(state);
}

const struct operation operations[] = {
	{ "deck", test_deck },
	{ "stage", test_stage },
	{ "hash_and_cipher", test_hash_and_cipher },
	{ "g512", test_g512 },
	{}
};
