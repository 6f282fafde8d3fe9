// SPDX-License-Identifier: GPL-2.0-or-later
/* G512 on a stored state, for the callers that are not inner loops. */
#include "g512.h"

void g512_permute(struct g512_state *s, unsigned int rounds)
{
	for (unsigned int i = 0; i < rounds; i += 2)
		g512_double_round(s, s);
}
