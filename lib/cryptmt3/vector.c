// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * CryptMT3's loops on 128-bit vectors, for every CPU.  The compiler may use
 * vector registers anywhere in this file, so all of it runs in a SIMD region.
 */
#define VECTOR_ROWS
#include "loops.h"

#define DEFINE_LOOP(backend, ...)							\
void cryptmt3_xor_rows_##backend(struct cryptmt3_state *state, u8 *dst, const u8 *src,	\
				 size_t rows)						\
{											\
	xor_rows(state, dst, src, rows);						\
}

CRYPTMT3_BACKENDS(DEFINE_LOOP)
