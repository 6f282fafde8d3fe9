/* SPDX-License-Identifier: GPL-2.0-only */
/* What arch/simd.h asks of a CPU, for a process. */
#ifndef PORT_USER_SIMD_H
#define PORT_USER_SIMD_H

#include "base.h"

/* On the caller's stack, since a signal handler may open a section inside another. */
struct simd_section {
	u64 saved[8];
};

bool simd_available(void);
bool simd_usable(void);
void simd_begin(struct simd_section *section);
void simd_end(struct simd_section *section);

#define scoped_simd()							\
	for (struct simd_section section_ __uninitialized,		\
	     *once = (simd_begin(&section_), &section_);		\
	     once; simd_end(&section_), once = NULL)

#endif /* PORT_USER_SIMD_H */
