/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xymmer's index encoding, Definition 3, for C and assembly alike.  Enc(j) is
 * four words ENC_STEP * (j + 1), four words 2^j, and eight zeros.  The indices
 * below XYMMER_STAGE_BLOCKS give output, and that index gives the next stage.
 */
#ifndef ARCH_XYMMER_INDEX_H
#define ARCH_XYMMER_INDEX_H

#define ENC_STEP		251
#define XYMMER_STAGE_BLOCKS	32

#endif /* ARCH_XYMMER_INDEX_H */
