/* SPDX-License-Identifier: GPL-2.0-only */
/* What arch/simd.h asks of a CPU, for a process. */
#ifndef USERSPACE_SIMD_H
#define USERSPACE_SIMD_H

#include <stdbool.h>

bool simd_available(void);
bool simd_usable(void);
void simd_begin(void);
void simd_end(void);

#endif /* USERSPACE_SIMD_H */
