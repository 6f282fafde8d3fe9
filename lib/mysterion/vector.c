// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Batches of Mysterion in NEON registers, which have four lanes.
 *
 * checkpatch-ignore: NEW_TYPEDEFS (word_t is the parameter of batch.h)
 */
#include "mysterion.h"

/* sparse has no vector types.  It sees the same code in batch_generic.c. */
#ifndef __CHECKER__

typedef u32 word_t __attribute__((vector_size(16)));

static __always_inline word_t splat(u32 x)
{
	return (word_t){ x, x, x, x };
}

static __always_inline word_t ror_lanes(word_t w, int by)
{
	return w >> by | w << (32 - by);
}

/* Of its 32 registers.  On a Cortex-A53, loads would otherwise cost more than NEON gains. */
#ifdef __aarch64__
#define HELD_COLUMNS 4
#endif

#include "batch.h"

static_assert(BATCH == MYSTERION_SIMD_BATCH);

#define DEFINE_LOOP(backend, ...)						\
void mysterion_batches_##backend(const struct mysterion_ecb_key *key, u8 *dst,	\
				 const u8 *src, size_t blocks, bool enc)	\
{										\
	crypt_batches(key, dst, src, blocks, enc);				\
}

MYSTERION_BACKENDS(DEFINE_LOOP)

#endif
