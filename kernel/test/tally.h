/* SPDX-License-Identifier: GPL-2.0-only */
/* How many cases of each kind a driver has passed. */
#ifndef KERNEL_TEST_TALLY_H
#define KERNEL_TEST_TALLY_H

#include "trial.h"

enum kind {
	/* Requests that succeeded */
	KIND_HASH,
	KIND_ENCRYPT,
	KIND_DECRYPT,
	KIND_IN_PLACE,
	KIND_OUT_OF_PLACE,
	KIND_LONG,		/* over 4096 bytes */
	KIND_ONE_PAGE,
	KIND_SCATTERED,
	KIND_SPANNING,		/* with an entry that crosses into another page */
	KIND_HIGHMEM,
	KIND_WIPED,		/* used its context, and zeroed it */

	/* Requests that had to fail */
	KIND_BAD_LENGTH,
	KIND_SHORT_LIST,
	KIND_STRAY_ENTRY,
	KIND_FORGED,
	KIND_FAILED_WIPED,

	KIND_SOFTIRQ,
	KIND_INTERRUPTING,	/* a softirq during a call in process context */
	KIND_NO_SIMD,		/* a softirq that could not use SIMD */
	KIND_SHARED,		/* during another CPU's call with the same key */
	KIND_EXTENDED,		/* a new key whose long masks several CPUs wanted at once */
	KIND_FREED,		/* a transform that was all zero when it was freed */
	KINDS
};

void tally_trial(unsigned int tally[KINDS], struct trial *trial);
void tally_print(const unsigned int tally[KINDS], const char *driver, const char *reference);

#endif /* KERNEL_TEST_TALLY_H */
