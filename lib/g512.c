// SPDX-License-Identifier: GPL-2.0-only
/* G512 on a stored state, for the callers that are not inner loops. */
#include "g512.h"

void g512_permute(struct g512_state *s, unsigned int rounds)
{
	u32 q[G512_WORDS] __uninitialized;
	unsigned int i;

	for (i = 0; i < G512_WORDS; i++)
		q[i] = g512_word(s, i);
	for (i = 0; i < rounds; i += 2)
		g512_double_round(q);
	for (i = 0; i < ARRAY_SIZE(s->w); i++)
		s->w[i] = (u64)q[2 * i] << 32 | q[2 * i + 1];
	memzero_explicit(q, sizeof(q));
}
