/* SPDX-License-Identifier: GPL-2.0-only */
/* Xymmer's output function, t ^ G512(t), on words of a few bits */
#ifndef ANALYSIS_SMALL_WORDS_H
#define ANALYSIS_SMALL_WORDS_H

#include "splitmix.h"

#define MIN_WIDTH	5
#define MAX_WIDTH	6

/* For each width, after 6 and after 12 rounds: how often a pair of words had each value */
static u64 output_pairs[MAX_WIDTH - MIN_WIDTH + 1][2][1 << MAX_WIDTH][1 << MAX_WIDTH];

static void small_round(u32 q[G512_WORDS], int width)
{
	u32 x[G512_WORDS / 2];

	for (int i = 0; i < 4; i++) {
		u32 product = q[i] * q[4 + i];

		x[2 * i] = (product >> width) + q[8 + 2 * i];
		x[2 * i + 1] = product + q[9 + 2 * i];
	}
	for (int i = 0; i < 8; i++) {
		q[8 + i] = q[i];
		q[i] = (x[i] + x[(i ^ 4) & ~1] + x[(i ^ 4) | 1]) & ((1 << width) - 1);
	}
}

static void sample_small_block(u64 n, int width)
{
	const u64 bits[] = { random_pair(2 * n), random_pair(2 * n + 1) };
	u32 t[G512_WORDS], q[G512_WORDS];

	for (int i = 0; i < G512_WORDS; i++) {
		t[i] = bits[i / 8] >> (8 * (i % 8)) & ((1 << width) - 1);
		q[i] = t[i];
	}
	for (int half = 0; half < 2; half++) {
		for (int round = 0; round < 6; round++)
			small_round(q, width);
		for (int i = 0; i < G512_WORDS; i += 2)
			output_pairs[width - MIN_WIDTH][half][t[i] ^ q[i]][t[i + 1] ^ q[i + 1]]++;
	}
}

static void sample_small_words(u64 first, int n)
{
	for (int width = MIN_WIDTH; width <= MAX_WIDTH; width++)
		for (int i = 0; i < n; i++)
			sample_small_block(first + i, width);
}

#endif /* ANALYSIS_SMALL_WORDS_H */
