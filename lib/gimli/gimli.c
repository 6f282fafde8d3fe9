// SPDX-License-Identifier: GPL-2.0-or-later
/* The Gimli permutation, and the sponge around it. */
#include "gimli.h"

#define GIMLI_ROUNDS		24
#define GIMLI_ROUND_CONSTANT	0x9e377900

struct column {
	u32 x, y, z;
};

static __always_inline struct column load_column(const u8 *s)
{
	return (struct column){
		.x = get_unaligned_le32(s),
		.y = get_unaligned_le32(s + 16),
		.z = get_unaligned_le32(s + 32),
	};
}

static __always_inline void store_column(u8 *s, struct column c)
{
	put_unaligned_le32(c.x, s);
	put_unaligned_le32(c.y, s + 16);
	put_unaligned_le32(c.z, s + 32);
}

static __always_inline struct column sp_box(struct column c)
{
	u32 x = rol32(c.x, 24), y = rol32(c.y, 9), z = c.z;

	return (struct column){
		.x = z ^ y ^ (x & y) << 3,
		.y = y ^ x ^ (x | z) << 1,
		.z = x ^ z << 1 ^ (y & z) << 2,
	};
}

static void permute_generic(u8 s[GIMLI_STATE_SIZE])
{
	struct column a = load_column(s), b = load_column(s + 4);
	struct column c = load_column(s + 8), d = load_column(s + 12);

	/* Four rounds, ordered to stay with one pair of columns as long as possible */
	for (u32 round = GIMLI_ROUNDS; round; round -= 4) {
		a = sp_box(a);
		b = sp_box(b);
		swap(a.x, b.x);
		a.x ^= GIMLI_ROUND_CONSTANT ^ round;
		a = sp_box(sp_box(a));
		b = sp_box(sp_box(b));

		c = sp_box(c);
		d = sp_box(d);
		swap(c.x, d.x);
		c = sp_box(sp_box(c));
		d = sp_box(sp_box(d));

		swap(a.x, c.x);
		swap(b.x, d.x);
		d = sp_box(d);
		c = sp_box(c);
		b = sp_box(b);
		a = sp_box(a);
	}
	store_column(s, a);
	store_column(s + 4, b);
	store_column(s + 8, c);
	store_column(s + 12, d);
}

/* What gimli_blocks_generic() does to the rate, for any part of it */
static void mix(u8 *rate, u8 *dst, const u8 *src, size_t len, bool decrypt)
{
	for (size_t i = 0; i < len; i++) {
		u8 in = READ_ONCE(src[i]), out = rate[i] ^ in;

		rate[i] = decrypt ? in : out;
		if (dst)
			dst[i] = out;
	}
}

void gimli_blocks_generic(u8 s[GIMLI_STATE_SIZE], u8 *dst, const u8 *src,
			  size_t blocks, bool decrypt)
{
	for (size_t at = 0; at < blocks * GIMLI_RATE; at += GIMLI_RATE) {
		for (int i = 0; i < GIMLI_RATE; i += sizeof(u32)) {
			u32 in = snapshot_word(get_unaligned_le32(src + at + i));
			u32 out = get_unaligned_le32(s + i) ^ in;

			put_unaligned_le32(decrypt ? in : out, s + i);
			if (dst)
				put_unaligned_le32(out, dst + at + i);
		}
		permute_generic(s);
	}
}

static void blocks_in_region(u8 *s, u8 *dst, const u8 *src, size_t blocks,
			     bool decrypt, enum backend backend)
{
	call_loop(GIMLI_BACKENDS, backend, gimli_blocks, s, dst, src, blocks, decrypt);
}

/* The only SIMD region, since each can take 528 bytes of its caller's frame. */
static noinline_for_stack void run_blocks(u8 *s, u8 *dst, const u8 *src, size_t blocks,
					  bool decrypt, enum backend wanted)
{
	call_in_region(GIMLI_BACKENDS, wanted, blocks_in_region, s, dst, src, blocks, decrypt);
}

static void permute(struct gimli_state *state, enum backend wanted)
{
	static const u8 zeros[GIMLI_RATE];

	run_blocks(state->s, NULL, zeros, 1, false, wanted);
	state->pos = 0;
}

static void update(struct gimli_state *state, u8 *dst, const u8 *src, size_t len,
		   bool decrypt, enum backend wanted)
{
	while (len) {
		size_t pos = state->pos % GIMLI_RATE;
		size_t n;

		if (pos || len < GIMLI_RATE) {
			n = min_t(size_t, len, GIMLI_RATE - pos);
			mix(state->s + pos, dst, src, n, decrypt);
			state->pos = pos + n;
			if (state->pos == GIMLI_RATE)
				permute(state, wanted);
		} else {
			n = min_t(size_t, len - len % GIMLI_RATE, SIMD_MAX_BYTES);
			run_blocks(state->s, dst, src, n / GIMLI_RATE, decrypt, wanted);
		}
		if (dst)
			dst += n;
		src += n;
		len -= n;
	}
}

/* Every string ends with a padded block, which may hold none of its bytes. */
static void end_string(struct gimli_state *state, enum backend wanted)
{
	state->s[state->pos % GIMLI_RATE] ^= 1;
	state->s[GIMLI_STATE_SIZE - 1] ^= 1;
	permute(state, wanted);
}

void gimli_hash_init(struct gimli_state *state, u32 l)
{
	memset(state, 0, sizeof(*state));
	put_unaligned_le32(l, state->s);
}

void gimli_aead_init(struct gimli_state *state, const u8 key[GIMLI_KEY_SIZE],
		     const u8 nonce[GIMLI_NONCE_SIZE], enum backend wanted)
{
	memcpy(state->s, nonce, GIMLI_NONCE_SIZE);
	memcpy(state->s + GIMLI_NONCE_SIZE, key, GIMLI_KEY_SIZE);
	permute(state, wanted);
}

void gimli_absorb(struct gimli_state *state, const u8 *src, size_t len, enum backend wanted)
{
	update(state, NULL, src, len, false, wanted);
}

void gimli_end_ad(struct gimli_state *state, enum backend wanted)
{
	end_string(state, wanted);
}

void gimli_encrypt(struct gimli_state *state, u8 *dst, const u8 *src, size_t len,
		   enum backend wanted)
{
	update(state, dst, src, len, false, wanted);
}

void gimli_decrypt(struct gimli_state *state, u8 *dst, const u8 *src, size_t len,
		   enum backend wanted)
{
	update(state, dst, src, len, true, wanted);
}

void gimli_final(struct gimli_state *state, u8 *out, size_t len, enum backend wanted)
{
	end_string(state, wanted);
	for (; len > GIMLI_RATE; len -= GIMLI_RATE, out += GIMLI_RATE) {
		memcpy(out, state->s, GIMLI_RATE);
		permute(state, wanted);
	}
	memcpy(out, state->s, len);
	memzero_explicit(state, sizeof(*state));
}

int gimli_verify(struct gimli_state *state, const u8 tag[GIMLI_TAG_SIZE], enum backend wanted)
{
	bool forged;

	end_string(state, wanted);
	forged = crypto_memneq(state->s, tag, GIMLI_TAG_SIZE);
	memzero_explicit(state, sizeof(*state));
	return forged ? -EBADMSG : 0;
}
