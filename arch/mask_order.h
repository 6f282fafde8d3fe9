/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Multimix's stored masks lie in the order in which this CPU's assembly loads
 * them.  The C code reads the same table, so that a key holds it only once.
 */
#ifndef ARCH_MASK_ORDER_H
#define ARCH_MASK_ORDER_H

/* Where the mask of word 0..7 of block 0..1 of a pair is stored. */
static inline unsigned int multimix_mask_slot(unsigned int block,
					      unsigned int word)
{
#ifdef __arm__
	/* x0 x0' y0 y0'  x1 x1' y1 y1' ..., where ' marks block 1 */
	return 4 * (word % 4) + 2 * (word / 4) + block;
#elif defined(__x86_64__)
	/* x0 x1 x2 x3  x0' x1' x2' x3'  y1 y2 y3 y0  y1' y2' y3' y0' */
	return 4 * block + (word < 4 ? word : 8 + (word + 3) % 4);
#else
	return 8 * block + word;
#endif
}

#endif /* ARCH_MASK_ORDER_H */
