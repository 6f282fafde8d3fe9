/* SPDX-License-Identifier: GPL-2.0-only */
/* Choices that a seed repeats. */
#ifndef KERNEL_TEST_RANDOM_H
#define KERNEL_TEST_RANDOM_H

#include <linux/prandom.h>

/* Returns 0 for a @limit of 0. */
static inline u32 below(struct rnd_state *rnd, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(rnd), limit);
}

static inline bool one_in(struct rnd_state *rnd, u32 n)
{
	return !below(rnd, n);
}

#endif /* KERNEL_TEST_RANDOM_H */
