// SPDX-License-Identifier: GPL-2.0-only
/* lib/mystrium/mystrium.h, for test_mystrium_lib.py */
#include "../../lib/mystrium/mystrium.h"
#include "harness/harness.h"

struct job {
	struct bytes tweak, input, output;
	bool enc;
};

static struct mystrium_key *new_key(struct bytes raw, enum backend backend)
{
	struct mystrium_key *key = guarded_object(sizeof(*key));
	u8 *copy = guarded_copy(raw, anywhere());

	check(!mystrium_setkey(key, copy, raw.len, backend));
	guarded_free(copy);
	return key;
}

static void crypt_at_once(const struct mystrium_key *key, const struct job *job,
			  enum placement placement, bool in_place)
{
	typeof(mystrium_encrypt_message) *crypt = job->enc ? mystrium_encrypt_message : mystrium_decrypt_message;
	u8 *tweak = guarded_copy(job->tweak, placement);
	u8 *src = guarded_copy(job->input, placement);
	u8 *dst = in_place ? src : guarded_bytes(job->input.len, placement);

	check(!crypt(key, dst, src, job->input.len, tweak, job->tweak.len));
	check(equals(dst, job->output));
	check(equals(tweak, job->tweak));
	if (!in_place) {
		check(equals(src, job->input));
		guarded_free(dst);
	}
	guarded_free(src);
	guarded_free(tweak);
}

static struct bytes body(struct bytes message)
{
	return slice(message, MYSTRIUM_HEAD_SIZE, message.len - MYSTRIUM_HEAD_SIZE);
}

/* With @room, the key gets its long masks in the middle, as from another CPU. */
static void crypt_in_pieces(struct mystrium_key *key, const struct job *job,
			    struct multimix_long_masks *room)
{
	struct mystrium_state *state = guarded_object(sizeof(*state));
	u8 *head = guarded_copy(slice(job->input, 0, MYSTRIUM_HEAD_SIZE), anywhere());
	u8 *tweak = guarded_copy(job->tweak, anywhere());

	check(!mystrium_begin(state, key, head, job->input.len, tweak, job->tweak.len,
			      job->enc));
	for_each_mapped_piece(piece, body(job->input), body(job->input))
		mystrium_first_pass(state, piece.dst, piece.src, piece.len);
	mystrium_turn(state);
	if (room)
		multimix_extend_key(&key->multimix, room);
	for_each_mapped_piece(piece, body(job->input), body(job->output))
		mystrium_second_pass(state, memmove(piece.dst, piece.src, piece.len), piece.len);
	mystrium_finish(state);

	check(equals(head, slice(job->output, 0, MYSTRIUM_HEAD_SIZE)));
	check(all_bytes_are(state, sizeof(*state), 0));
	guarded_free(tweak);
	guarded_free(head);
	guarded_free(state);
}

static void crypt_every_way(struct mystrium_key *key, const struct job *job)
{
	/* One of the three placements is in place, and the others are not. */
	enum placement in_place = anywhere();

	for (enum placement placement = 0; placement < PLACEMENTS; placement++)
		crypt_at_once(key, job, placement, placement == in_place);
	crypt_in_pieces(key, job, NULL);
}

/* key, tweak, plaintext, ciphertext */
static void test_crypt(void)
{
	struct bytes raw = next_bytes();
	struct bytes tweak = next_bytes();
	struct bytes plaintext = next_bytes();
	struct bytes ciphertext = next_bytes();
	const struct job enc = { tweak, plaintext, ciphertext, true };
	const struct job dec = { tweak, ciphertext, plaintext, false };
	enum backend backend;

	while (next_implementation(XYMMER_BACKENDS, &backend)) {
		struct mystrium_key *key = new_key(raw, backend);
		struct mystrium_key before;

		memcpy(&before, key, sizeof(before));
		crypt_every_way(key, &enc);
		crypt_every_way(key, &dec);
		/* Many CPUs share a key, so using it must not write to it. */
		check(!memcmp(&before, key, sizeof(before)));

		if (mystrium_wants_long_masks(key, plaintext.len)) {
			struct multimix_long_masks *room = guarded_object(sizeof(*room));

			crypt_in_pieces(key, &enc, room);
			crypt_every_way(key, &enc);
			crypt_every_way(key, &dec);
			guarded_free(room);
		}
		guarded_free(key);
	}
}

static const struct mystrium_key *shared_key;
static struct job interrupting_job;
static bool handler_ran;

static void crypt_in_handler(int signal)
{
	(void)signal;
	crypt_at_once(shared_key, &interrupting_job, AFTER_GUARD, false);
	handler_ran = true;
}

/* key, tweak, plaintext, ciphertext */
static void test_interrupted(void)
{
	struct mystrium_key *key = new_key(next_bytes(), best_backend(XYMMER_BACKENDS));
	struct bytes tweak = next_bytes();
	struct bytes plaintext = next_bytes();
	struct bytes ciphertext = next_bytes();

	shared_key = key;
	interrupting_job = (struct job){ tweak, ciphertext, plaintext, false };
	interrupt_next_region(crypt_in_handler);
	crypt_at_once(key, &(struct job){ tweak, plaintext, ciphertext, true }, AFTER_GUARD, false);
	check(handler_ran == needs_region(key->multimix.backend));
	guarded_free(key);
}

/* key length */
static void test_bad_key(void)
{
	size_t len = next_number();
	struct mystrium_key *key = guarded_object(sizeof(*key));
	u8 *raw = guarded_bytes(len, BEFORE_GUARD);

	check(mystrium_setkey(key, raw, len, best_backend(XYMMER_BACKENDS)) == -EINVAL);
	check(all_bytes_are(key, sizeof(*key), UNTOUCHED));
	guarded_free(raw);
	guarded_free(key);
}

/* key, tweak, message */
static void test_bad_message(void)
{
	struct mystrium_key *key = new_key(next_bytes(), best_backend(XYMMER_BACKENDS));
	struct bytes tweak = next_bytes();
	struct bytes message = next_bytes();
	struct mystrium_state *state = guarded_object(sizeof(*state));
	size_t len = message.len;
	u8 *src = guarded_copy(message, BEFORE_GUARD);
	u8 *dst = guarded_bytes(len, BEFORE_GUARD);

	check(mystrium_encrypt_message(key, dst, src, len, tweak.data, tweak.len) == -EINVAL);
	check(mystrium_decrypt_message(key, dst, src, len, tweak.data, tweak.len) == -EINVAL);
	check(mystrium_begin(state, key, src, len, tweak.data, tweak.len, true) == -EINVAL);
	check(mystrium_begin(state, key, src, len, tweak.data, tweak.len, false) == -EINVAL);
	check(equals(src, message));
	check(all_bytes_are(dst, len, UNTOUCHED));
	check(all_bytes_are(state, sizeof(*state), UNTOUCHED));
	guarded_free(dst);
	guarded_free(src);
	guarded_free(state);
	guarded_free(key);
}

const struct operation operations[] = {
	{ "crypt", test_crypt },
	{ "interrupted", test_interrupted },
	{ "bad_key", test_bad_key },
	{ "bad_message", test_bad_message },
	{}
};
