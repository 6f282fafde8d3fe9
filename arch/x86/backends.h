/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The back ends of x86-64.  arch/backends.h has the format. */
/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
#define BACKENDS(row, ...) \
	row(avx2,  300, AVX2,  "vzeroupper", __VA_ARGS__) \
	row(ssse3, 250, SSSE3, "", __VA_ARGS__) \
	row(sse2,  200, XMM2,  "", __VA_ARGS__)

#define SECTOR_BACKENDS			ALL_BACKENDS
#define GIMLI_BACKENDS(each, ...)	each(avx2, __VA_ARGS__)
#define CRYPTMT3_BACKENDS(each, ...)	each(avx2, __VA_ARGS__)

/* x0 x1 x2 x3  x0' x1' x2' x3'  y1 y2 y3 y0  y1' y2' y3' y0', where ' marks block 1 */
#define MASK_SLOT(block, word) (4 * (block) + ((word) < 4 ? (word) : 8 + ((word) + 3) % 4))
