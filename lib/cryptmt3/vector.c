// SPDX-License-Identifier: GPL-2.0-only
/*
 * CryptMT3's loops on 128-bit vectors, for every CPU.  The compiler may use
 * vector registers anywhere in this file, so all of it runs in a SIMD section.
 */
#define VECTOR_ROWS
#include "loops.h"

void cryptmt3_xor_rows_simd(struct cryptmt3_state *state, u8 *dst, const u8 *src,
			    size_t rows)
{
	xor_rows(state, dst, src, rows);
}
