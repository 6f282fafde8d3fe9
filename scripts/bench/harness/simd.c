// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the place of port/user/simd.c, so that a SIMD region costs no subject
 * more than two calls.  The harness keeps nothing in vector registers.
 */
#include "harness.h"

bool simd_usable(void)
{
	return true;
}

void simd_begin(struct simd_region *region)
{
	(void)region;
}

void simd_end(struct simd_region *region)
{
	(void)region;
}
