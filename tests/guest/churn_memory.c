// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fill memory, and then check and rewrite every word of it several times.
 *
 *   churn_memory KIB PASSES
 *
 * Each pass starts where the last one ended, so it pages in little more than
 * what does not fit.
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>

static uint32_t pattern(uint32_t word, uint32_t pass)
{
	return (word + 1) * (2 * pass + 0x9e3779b1);
}

int main(int argc, char **argv)
{
	uint32_t words, passes, *memory;

	if (argc != 3)
		errx(2, "usage: churn_memory KIB PASSES");
	words = atol(argv[1]) * (1024 / sizeof(*memory));
	passes = atol(argv[2]);
	memory = calloc(words, sizeof(*memory));
	if (!memory)
		err(1, "calloc");

	for (uint32_t pass = 0; pass <= passes; pass++) {
		for (uint32_t i = 0; i < words; i++) {
			uint32_t word = pass % 2 ? words - 1 - i : i;

			if (pass && memory[word] != pattern(word, pass - 1))
				errx(1, "word %u is wrong in pass %u", word, pass);
			memory[word] = pattern(word, pass);
		}
	}
	return 0;
}
