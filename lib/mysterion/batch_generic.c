// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Batches of Mysterion in integer registers, which have one or two lanes.
 *
 * checkpatch-ignore: NEW_TYPEDEFS (word_t is the parameter of batch.h)
 */
#include "mysterion.h"

typedef unsigned long word_t;

static __always_inline word_t splat(u32 x)
{
	return (word_t)x << 8 * (sizeof(word_t) - sizeof(x)) | x;
}

static __always_inline word_t ror_lanes(word_t w, int by)
{
	word_t low = splat(0xffffffff >> by);

	return (w >> by & low) | (w << (32 - by) & ~low);
}

#include "batch.h"

static_assert(BATCH == MYSTERION_GENERIC_BATCH);

void mysterion_batches_generic(const struct mysterion_ecb_key *key, u8 *dst,
			       const u8 *src, size_t blocks, bool enc)
{
	crypt_batches(key, dst, src, blocks, enc);
}
