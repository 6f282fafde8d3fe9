// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * CryptMT3's set-up, and its keystream in pieces of any size.
 *
 * Where the paper and its authors' code differ, this follows the code.  But
 * their keystream depends on where a message ends, and ours does not: for
 * lengths of 3 to 8 modulo 16, up to four of the last bytes differ.
 */
#include "cryptmt3.h"

#include "../../arch/dispatch.h"
#include "loops.h"

static bool is_valid_size(size_t size)
{
	return size && size <= CRYPTMT3_MAX_SIZE && size % CRYPTMT3_ROW_SIZE == 0;
}

int cryptmt3_setkey(struct cryptmt3_key *key, const u8 *raw, size_t size, enum backend backend)
{
	if (!is_valid_size(size))
		return -EINVAL;
	memcpy(key->bytes, raw, size);
	/* Leave nothing of a longer key. */
	memset(key->bytes + size, 0, sizeof(key->bytes) - size);
	key->size = size;
	key->backend = backend;
	return 0;
}

/* Store the rows of @bytes at @r, and again @distance rows later. */
static void store_twice(u32 (*r)[CRYPTMT3_LANES], unsigned int distance, const u8 *bytes,
			size_t size)
{
	for (const u8 *end = bytes + size; bytes < end; bytes += CRYPTMT3_ROW_SIZE, r++) {
		struct row row = ROW(get_unaligned_le32(bytes), get_unaligned_le32(bytes + 4),
				     get_unaligned_le32(bytes + 8), get_unaligned_le32(bytes + 12));

		store(r[0], row);
		store(r[distance], row);
	}
}

int cryptmt3_init(const struct cryptmt3_key *key, struct cryptmt3_state *state,
		  const u8 *iv, size_t iv_size)
{
	u32 (*r)[CRYPTMT3_LANES] = state->x;
	struct booter b;
	unsigned int h;

	if (!is_valid_size(iv_size))
		return -EINVAL;

	/* R starts with the IV and the key, twice. */
	h = 2 * (iv_size + key->size) / CRYPTMT3_ROW_SIZE;
	store_twice(r, h / 2, iv, iv_size);
	store_twice(r + iv_size / CRYPTMT3_ROW_SIZE, h / 2, key->bytes, key->size);
	b.previous = load(r[h - 2]);
	b.last = add(load(r[h - 1]), ROW(314159, 265358, 979323, 846264));
	store(r[h - 1], b.last);
	/* The paper has the key's first row; the code rounds its index down. */
	b.a = or(load(r[iv_size / CRYPTMT3_ROW_SIZE / 4 * 4]), all(1));

	/* Idle for once round a ring of H + 2, so that the live rows start at 0 again. */
	for (unsigned int j = 0; j < h + 2; j++) {
		boot(&b, load(r[j]));
		store(r[j < 2 ? j + h : j - 2], b.last);
	}
	store_booter(state, &b);
	store(state->y, b.last);
	memzero_explicit(&b, sizeof(b));
	state->height = h;
	state->next = 0;
	state->spare_len = 0;
	state->backend = key->backend;
	return 0;
}

/* X[156] is never filtered, and so the ring starts one row later than X did. */
static void start_mother(struct cryptmt3_state *state)
{
	u32 (*x)[CRYPTMT3_LANES] = state->x;

	/* This constant ensures the generator's period. */
	x[0][3] = 0x4d734e48;
	store(x[CRYPTMT3_STATE_ROWS],
	      recur(load(x[0]), load(x[MIDDLE]), load(x[CRYPTMT3_STATE_ROWS - 1])));
	state->height = 0;
}

noinline_for_stack void cryptmt3_xor_rows_generic(struct cryptmt3_state *state, u8 *dst,
						  const u8 *src, size_t rows)
{
	xor_rows(state, dst, src, rows);
}

static void xor_whole_rows(struct cryptmt3_state *state, u8 *dst, const u8 *src,
			   size_t rows, enum backend backend)
{
	while (rows) {
		size_t n = min_t(size_t, rows, (CRYPTMT3_STATE_ROWS - state->next) / 2);

		call_loop(CRYPTMT3_BACKENDS, backend, cryptmt3_xor_rows, state, dst, src, n);
		dst += n * CRYPTMT3_ROW_SIZE;
		src += n * CRYPTMT3_ROW_SIZE;
		rows -= n;

		state->next += 2 * n;
		if (state->next == CRYPTMT3_STATE_ROWS) {
			state->next = 0;
			if (state->height)
				start_mother(state);
		}
	}
}

/* Use the spare keystream on at most @len bytes, and return how many. */
static size_t xor_spare(struct cryptmt3_state *state, u8 *dst, const u8 *src, size_t len)
{
	len = min_t(size_t, len, state->spare_len);
	if (len)
		crypto_xor_cpy(dst, src, &state->spare[CRYPTMT3_ROW_SIZE - state->spare_len], len);
	state->spare_len -= len;
	return len;
}

/* No keystream may be spare. */
static void xor_in_region(struct cryptmt3_state *state, u8 *dst, const u8 *src, size_t len,
			  enum backend backend)
{
	size_t whole = len - len % CRYPTMT3_ROW_SIZE;

	xor_whole_rows(state, dst, src, whole / CRYPTMT3_ROW_SIZE, backend);
	if (whole < len) {
		memset(state->spare, 0, CRYPTMT3_ROW_SIZE);
		xor_whole_rows(state, state->spare, state->spare, 1, backend);
		state->spare_len = CRYPTMT3_ROW_SIZE;
		xor_spare(state, dst + whole, src + whole, len - whole);
	}
}

void cryptmt3_xor(struct cryptmt3_state *state, u8 *dst, const u8 *src, size_t len)
{
	size_t done = xor_spare(state, dst, src, len);

	while (done < len) {
		size_t n = min_t(size_t, len - done, SIMD_MAX_BYTES);

		call_in_region(CRYPTMT3_BACKENDS, state->backend, xor_in_region, state, dst + done, src + done, n);
		done += n;
	}
}
