// SPDX-License-Identifier: GPL-2.0-or-later
/* Mysterion on many blocks: shares them out among wide, narrow and no batches. */
#include "../../arch/dispatch.h"
#include "mysterion.h"

#define REGION_BLOCKS (SIMD_MAX_BYTES / MYSTERION_BLOCK_SIZE)

/* With fewer blocks than this, a batch is slower than the next narrower code. */
#define MIN_SIMD_BLOCKS		17
#define MIN_GENERIC_BLOCKS	5

/* Every block has the same key, so each of its bits fills a byte of a slice. */
static void slice_key(u32 slices[MYSTERION_SLICES], const u8 *block)
{
	for (int s = 0; s < MYSTERION_SLICES; s++) {
		u32 slice = 0;

		for (int b = 0; b < MYSTERION_SUB_BLOCKS; b++) {
			u8 row = block[MYSTERION_ROWS * b + s / MYSTERION_COLUMNS];

			slice = slice << 8 | (row >> (7 - s % MYSTERION_COLUMNS) & 1);
		}
		slices[s] = (slice << 8) - slice;
	}
}

int mysterion_ecb_setkey(struct mysterion_ecb_key *key, const u8 *raw, size_t len,
			 enum backend backend)
{
	u8 block[MYSTERION_BLOCK_SIZE];
	int err = mysterion_setkey(&key->single, raw, len);

	if (err)
		return err;
	for (int r = 0; r <= MYSTERION_ROUNDS; r++) {
		mysterion_round_key(block, raw, r);
		slice_key(key->slices[r], block);
	}
	key->backend = backend;
	memzero_explicit(block, sizeof(block));
	return 0;
}

static void batches(const struct mysterion_ecb_key *key, u8 *dst, const u8 *src,
		    size_t blocks, bool enc, enum backend backend)
{
	call_loop(MYSTERION_BACKENDS, backend, mysterion_batches,
		  key, dst, src, blocks, enc);
}

/* All of @blocks, unless the last batch would have fewer than @least */
static size_t worth_batching(size_t blocks, size_t batch, size_t least)
{
	return blocks % batch < least ? blocks - blocks % batch : blocks;
}

void mysterion_ecb_crypt(const struct mysterion_ecb_key *key, u8 *dst, const u8 *src,
			 size_t blocks, bool enc)
{
	while (blocks) {
		size_t count = 1;

		if (backend_is_in(MYSTERION_BACKENDS, key->backend) && blocks >= MIN_SIMD_BLOCKS) {
			count = worth_batching(min_t(size_t, blocks, REGION_BLOCKS),
					       MYSTERION_SIMD_BATCH, MIN_SIMD_BLOCKS);
			call_in_region(MYSTERION_BACKENDS, key->backend, batches,
				       key, dst, src, count, enc);
		} else if (blocks >= MIN_GENERIC_BLOCKS) {
			count = worth_batching(blocks, MYSTERION_GENERIC_BATCH,
					       MIN_GENERIC_BLOCKS);
			mysterion_batches_generic(key, dst, src, count, enc);
		} else if (enc) {
			mysterion_encrypt(&key->single, dst, src);
		} else {
			mysterion_decrypt(&key->single, dst, src);
		}
		dst += count * MYSTERION_BLOCK_SIZE;
		src += count * MYSTERION_BLOCK_SIZE;
		blocks -= count;
	}
}
