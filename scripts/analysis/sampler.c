// SPDX-License-Identifier: GPL-2.0-only
/*
 * sampler avalanche|bias|small FIRST END
 *
 * Runs G512 on the states FIRST to END - 1 of a fixed pseudorandom sequence and
 * writes an array of native 64-bit counts.  Those of separate ranges add up
 * exactly, so the result does not depend on how the work is shared out.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../port/base.h"
/* The round has this only as tuning for ARM, and here it would prevent vectorisation. */
#undef READ_ONCE
#define READ_ONCE(x) (x)
#include "../../lib/xymmer/g512.h"
#include "small_words.h"
#include "splitmix.h"

#define PAIRS			(G512_WORDS / 2)
#define HALF			(PAIRS / 2)
#define AVALANCHE_ROUNDS	4
#define BIAS_ROUNDS		12
#define ANGLE_BITS		8

/* count_flips() sums a batch in nibbles, and then in bytes. */
#define NIBBLE_MAX		15
#define LANES			16
#define BATCH			(NIBBLE_MAX * LANES)

/* One of the pairs of words, from each state of a batch */
typedef u64 column[BATCH];

/* How often an input bit flipped each bit that each round computes; bit 0 is q[0]'s highest */
static u64 flips[64 * PAIRS][AVALANCHE_ROUNDS][HALF][64];

/* How often f(out) + f(in) and f(out) - f(in) had each angle, after 2, 4, ... rounds */
static u64 angles[BIAS_ROUNDS / 2][2][1 << ANGLE_BITS];

/* A trail is a list of half-states: the state after r rounds is trail[r + 1] || trail[r]. */
static u64 *input(column trail[][HALF], int pair)
{
	return trail[pair < HALF][pair % HALF];
}

static void draw(column trail[][HALF], u64 first)
{
	for (int p = 0; p < PAIRS; p++)
		for (int i = 0; i < BATCH; i++)
			input(trail, p)[i] = random_pair((first + i) * PAIRS + p);
}

static void flip(column trail[][HALF], int bit)
{
	for (int i = 0; i < BATCH; i++)
		input(trail, bit / 64)[i] ^= 1ULL << (63 - bit % 64);
}

static void run(column trail[][HALF], int rounds)
{
	for (int r = 0; r < rounds; r++, trail++) {
		for (int i = 0; i < BATCH; i++) {
			u64 old[HALF], q[HALF], z[HALF];

			for (int p = 0; p < HALF; p++) {
				old[p] = trail[0][p][i];
				q[p] = trail[1][p][i];
			}
			g512_round(z, q, old);
			for (int p = 0; p < HALF; p++)
				trail[2][p][i] = z[p];
		}
	}
}

/* Count where the first @n of @a and @b differ, with small counters side by side in a word. */
static void count_flips(u64 counts[64], const column a, const column b, int n)
{
	u64 diff[BATCH];

	for (int i = 0; i < BATCH; i++)
		diff[i] = i < n ? a[i] ^ b[i] : 0;
	for (int shift = 0; shift < 4; shift++) {
		u64 low = 0, high = 0;

		for (int lane = 0; lane < LANES; lane++) {
			u64 nibbles = 0;

			for (int i = 0; i < NIBBLE_MAX; i++)
				nibbles += diff[i * LANES + lane] >> shift & 0x1111111111111111;
			low += nibbles & 0x0f0f0f0f0f0f0f0f;
			high += nibbles >> 4 & 0x0f0f0f0f0f0f0f0f;
		}
		for (int bit = 0; bit < 64; bit += 8) {
			counts[63 - bit - shift] += low >> bit & 0xff;
			counts[59 - bit - shift] += high >> bit & 0xff;
		}
	}
}

/* The paper's Algorithm 15 */
static void sample_avalanche(u64 first, int n)
{
	static column plain[AVALANCHE_ROUNDS + 2][HALF], changed[AVALANCHE_ROUNDS + 2][HALF];

	draw(plain, first);
	draw(changed, first);
	run(plain, AVALANCHE_ROUNDS);
	for (int bit = 0; bit < 64 * PAIRS; bit++) {
		flip(changed, bit);
		run(changed, AVALANCHE_ROUNDS);
		for (int r = 0; r < AVALANCHE_ROUNDS; r++)
			for (int p = 0; p < HALF; p++)
				count_flips(flips[bit][r][p], plain[r + 2][p],
					    changed[r + 2][p], n);
		flip(changed, bit);
	}
}

/* 0x55555555 * f(q), where f(q) = q0 + q1 - q4 - q5, as a fraction of a turn */
static u32 angle(column q[HALF], int i)
{
	return 0x55555555 * (upper_32_bits(q[0][i]) + lower_32_bits(q[0][i]) -
			     upper_32_bits(q[2][i]) - lower_32_bits(q[2][i]));
}

static void sample_bias(u64 first, int n)
{
	static column trail[BIAS_ROUNDS + 2][HALF];

	draw(trail, first);
	run(trail, BIAS_ROUNDS);
	for (int r = 2; r <= BIAS_ROUNDS; r += 2) {
		for (int i = 0; i < n; i++) {
			u32 in = angle(trail[1], i), out = angle(trail[r + 1], i);

			angles[r / 2 - 1][0][(out + in) >> (32 - ANGLE_BITS)]++;
			angles[r / 2 - 1][1][(out - in) >> (32 - ANGLE_BITS)]++;
		}
	}
}

static u64 parse_index(const char *text)
{
	char *end;
	long long value;

	errno = 0;
	value = strtoll(text, &end, 10);
	if (errno || end == text || *end || value < 0)
		errx(2, "not the number of a state: %s", text);
	return value;
}

static void report(void (*sample)(u64 first, int n), char *range[2],
		   const void *counts, size_t size)
{
	u64 end = parse_index(range[1]);

	for (u64 first = parse_index(range[0]); first < end; first += BATCH)
		sample(first, min_t(u64, BATCH, end - first));
	if (fwrite(counts, size, 1, stdout) != 1 || fflush(stdout))
		err(1, "cannot write the counts");
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "avalanche"))
		report(sample_avalanche, argv + 2, flips, sizeof(flips));
	else if (argc == 4 && !strcmp(argv[1], "bias"))
		report(sample_bias, argv + 2, angles, sizeof(angles));
	else if (argc == 4 && !strcmp(argv[1], "small"))
		report(sample_small_words, argv + 2, output_pairs, sizeof(output_pairs));
	else
		errx(2, "usage: sampler avalanche|bias|small FIRST END");
	return 0;
}
