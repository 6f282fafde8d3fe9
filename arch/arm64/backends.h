/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The back ends of AArch64.  arch/backends.h has the format. */
#define BACKENDS(row, ...) \
	row(neon, 300, ASIMD, "", __VA_ARGS__)

/* The sector's assembly loads whole vectors, whose lanes depend on the byte order. */
#ifndef __AARCH64EB__
#define SECTOR_BACKENDS			ALL_BACKENDS
#endif
#define FUSED_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
#define GIMLI_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
#define CRYPTMT3_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
#define MYSTERION_BACKENDS(each, ...)	each(neon, __VA_ARGS__)
