/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assembler macros for G512's rounds, from the four steps that each g512-neon.h defines. */
#ifndef ARCH_G512_NEON_ROUND_H
#define ARCH_G512_NEON_ROUND_H

// One round on each of \blocks, interleaved.  The state (row0, row1, row2, row3)
// becomes (z0, z1, row0, row1), so callers rename rows instead of moving them.
.macro	_g512_round	z0, z1, row0, row1, row2, row3, blocks:vararg
.irp b, \blocks
	_g512_multiply	\b, \row0, \row1
.endr
.irp b, \blocks
	_g512_add	\b, \z0, \z1, \row2, \row3
.endr
.irp b, \blocks
	_g512_pair_sums	\b, \z0, \z1
.endr
.irp b, \blocks
	_g512_mix	\b, \z0, \z1
.endr
.endm

// The first and the second of two rounds, which leave the rows in place
.macro	_g512_odd_round	blocks:vararg
	_g512_round	2, 3, 0, 1, 2, 3, \blocks
.endm

.macro	_g512_even_round blocks:vararg
	_g512_round	0, 1, 2, 3, 0, 1, \blocks
.endm

#endif /* ARCH_G512_NEON_ROUND_H */
