// SPDX-License-Identifier: GPL-2.0-only
/* How many cases of each kind a driver has passed. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sizes.h>

#include "tally.h"

static const char * const kind_names[KINDS] = {
	[KIND_HASH]		= "hash",
	[KIND_ENCRYPT]		= "encrypt",
	[KIND_DECRYPT]		= "decrypt",
	[KIND_IN_PLACE]		= "in_place",
	[KIND_OUT_OF_PLACE]	= "out_of_place",
	[KIND_LONG]		= "long",
	[KIND_ONE_PAGE]		= "one_page",
	[KIND_SCATTERED]	= "scattered",
	[KIND_SPANNING]		= "spanning",
	[KIND_HIGHMEM]		= "highmem",
	[KIND_WIPED]		= "wiped",
	[KIND_BAD_LENGTH]	= "bad_length",
	[KIND_SHORT_LIST]	= "short_list",
	[KIND_STRAY_ENTRY]	= "stray_entry",
	[KIND_FORGED]		= "forged",
	[KIND_FAILED_WIPED]	= "failed_wiped",
	[KIND_SOFTIRQ]		= "softirq",
	[KIND_INTERRUPTING]	= "interrupting",
	[KIND_NO_SIMD]		= "no_simd",
	[KIND_SHARED]		= "shared",
	[KIND_EXTENDED]		= "extended",
	[KIND_FREED]		= "freed",
};

static unsigned long kinds_of_list(struct scatterlist *sg)
{
	unsigned long kinds = sg_is_last(sg) ? 0 : BIT(KIND_SCATTERED);

	for (; sg; sg = sg_next(sg)) {
		if (offset_in_page(sg->offset) + sg->length > PAGE_SIZE)
			kinds |= BIT(KIND_SPANNING);
		if (sg->length && PageHighMem(sg_page(sg)))
			kinds |= BIT(KIND_HIGHMEM);
	}
	return kinds;
}

void tally_trial(unsigned int tally[KINDS], struct trial *t)
{
	unsigned long kinds = kinds_of_list(t->call.src) | kinds_of_list(t->call.dst);
	unsigned int kind;

	if (t->expected_err) {
		if (t->bad_list)
			tally[t->stray_entry ? KIND_STRAY_ENTRY : KIND_SHORT_LIST]++;
		else
			tally[t->forged ? KIND_FORGED : KIND_BAD_LENGTH]++;
		tally[KIND_FAILED_WIPED] += t->wiped;
		return;
	}

	if (transform_is_hash(t->driver)) {
		tally[KIND_HASH]++;
	} else {
		tally[t->call.decrypt ? KIND_DECRYPT : KIND_ENCRYPT]++;
		tally[t->in_place ? KIND_IN_PLACE : KIND_OUT_OF_PLACE]++;
	}
	tally[KIND_LONG] += t->call.len > SZ_4K;
	tally[KIND_ONE_PAGE] += !(kinds & (BIT(KIND_SCATTERED) | BIT(KIND_SPANNING)));
	tally[KIND_WIPED] += t->wiped;
	for_each_set_bit(kind, &kinds, KINDS)
		tally[kind]++;
}

void tally_print(const unsigned int tally[KINDS], const char *driver, const char *reference)
{
	char line[KINDS * 24] = "";
	int len = 0;

	for (int kind = 0; kind < KINDS; kind++)
		if (tally[kind])
			len += scnprintf(line + len, sizeof(line) - len, " %s=%u",
					 kind_names[kind], tally[kind]);
	pr_info("%s: agrees with %s:%s\n", driver, reference, line);
}
