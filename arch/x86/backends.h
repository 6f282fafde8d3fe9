/* SPDX-License-Identifier: GPL-2.0-only */
/* The back ends of x86-64.  arch/backends.h has the format. */
#define BACKENDS(row, ...) \
	row(avx2, 300, AVX2, "vzeroupper", __VA_ARGS__)

#define GIMLI_BACKENDS(each, ...)	each(avx2, __VA_ARGS__)
#define CRYPTMT3_BACKENDS(each, ...)	each(avx2, __VA_ARGS__)

/* x0 x1 x2 x3  x0' x1' x2' x3'  y1 y2 y3 y0  y1' y2' y3' y0', where ' marks block 1 */
#define MASK_SLOT(block, word) (4 * (block) + ((word) < 4 ? (word) : 8 + ((word) + 3) % 4))
