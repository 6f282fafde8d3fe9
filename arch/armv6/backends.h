/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The back end of ARMv6, and of ARMv7 kernels without NEON.  arch/backends.h has the format. */

/* Every core from ARMv6K on has the thread register, and no older one has. */
#define BACKENDS(row, ...) \
	row(armv6, 200, TLS, "", __VA_ARGS__)

#define SCALAR_BACKENDS ALL_BACKENDS
