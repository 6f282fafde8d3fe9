/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The back ends of ARMv7, where NEON is optional.  arch/backends.h has the format. */
/* checkpatch-ignore: COMPLEX_MACRO (a list is no expression) */
#ifdef __ARMEB__
#define BACKENDS(row, ...) \
	row(neon, 300, NEON, "", __VA_ARGS__)
#else
#define BACKENDS(row, ...) \
	row(neon,  300, NEON, "", __VA_ARGS__) \
	row(armv6, 200, TLS,  "", __VA_ARGS__)

#define SCALAR_BACKENDS(each, ...)	each(armv6, __VA_ARGS__)
#define SECTOR_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
#endif

#define GIMLI_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
#define CRYPTMT3_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
#define MYSTERION_BACKENDS(each, ...)	each(neon, __VA_ARGS__)

/* x0 x0' y0 y0'  x1 x1' y1 y1' ..., where ' marks block 1 */
#define MASK_SLOT(block, word) (4 * ((word) % 4) + 2 * ((word) / 4) + (block))
