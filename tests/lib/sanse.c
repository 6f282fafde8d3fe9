// SPDX-License-Identifier: GPL-2.0-only
/* lib/sanse/sanse.h, for test_sanse_lib.py */
#include "../../lib/sanse/sanse.h"
#include "harness/harness.h"

struct message {
	struct bytes key, nonce, ad, plaintext, ciphertext, tag;
};

static void check_whole(const struct sanse_key *key, const struct message *m,
			enum placement placement, bool in_place)
{
	u8 *nonce = guarded_copy(m->nonce, placement), *ad = guarded_copy(m->ad, placement);
	u8 *src = guarded_copy(m->plaintext, placement);
	u8 *dst = in_place ? src : guarded_bytes(m->plaintext.len, placement);
	u8 *tag = guarded_bytes(SANSE_TAG_SIZE, placement);
	const struct sanse_header header = { nonce, ad, m->ad.len };
	size_t len = m->plaintext.len;

	sanse_encrypt(key, &header, dst, src, len, tag);
	check(equals(dst, m->ciphertext) && equals(tag, m->tag));
	check(in_place || equals(src, m->plaintext));

	memcpy(src, m->ciphertext.data, len);
	check(!sanse_decrypt(key, &header, dst, src, len, tag));
	check(equals(dst, m->plaintext));

	memcpy(src, m->ciphertext.data, len);
	tag[random_below(SANSE_TAG_SIZE)] ^= 1 << random_below(8);
	check(sanse_decrypt(key, &header, dst, src, len, tag) == -EBADMSG);

	guarded_free(tag);
	if (!in_place)
		guarded_free(dst);
	guarded_free(src);
	guarded_free(ad);
	guarded_free(nonce);
}

static void begin(struct sanse_state *state, const struct sanse_key *key,
		  const struct message *m)
{
	sanse_begin(state, key, m->nonce.data);
	for_each_piece(piece, m->ad)
		sanse_associate(state, piece.src, piece.len);
}

static void check_pieces(const struct sanse_key *key, const struct message *m)
{
	struct sanse_state *state = guarded_object(sizeof(*state));
	u8 tag[SANSE_TAG_SIZE];

	begin(state, key, m);
	sanse_begin_encryption(state);
	for_each_mapped_piece(piece, m->plaintext, m->plaintext)
		sanse_first_pass(state, piece.dst, piece.src, piece.len);
	sanse_turn(state);
	for_each_mapped_piece(piece, m->plaintext, m->ciphertext)
		sanse_second_pass(state, memmove(piece.dst, piece.src, piece.len), piece.len);
	sanse_finish(state, tag);
	check(equals(tag, m->tag) && all_bytes_are(state, sizeof(*state), 0));

	begin(state, key, m);
	sanse_begin_decryption(state, tag);
	for_each_mapped_piece(piece, m->ciphertext, m->plaintext)
		sanse_decrypt_piece(state, piece.dst, piece.src, piece.len);
	check(!sanse_verify(state) && all_bytes_are(state, sizeof(*state), 0));
	guarded_free(state);
}

/* The members of struct message */
static void test_aead(void)
{
	struct sanse_key key;
	enum backend backend;
	struct message m;

	m.key = next_bytes();
	m.nonce = next_bytes();
	m.ad = next_bytes();
	m.plaintext = next_bytes();
	m.ciphertext = next_bytes();
	m.tag = next_bytes();
	while (next_implementation(XYMMER_BACKENDS, &backend)) {
		check(!sanse_setkey(&key, m.key.data, m.key.len, backend));
		for (int placement = 0; placement < PLACEMENTS; placement++) {
			check_whole(&key, &m, placement, false);
			check_whole(&key, &m, placement, true);
		}
		check_pieces(&key, &m);
	}
}

const struct operation operations[] = {
	{ "aead", test_aead },
	{}
};
