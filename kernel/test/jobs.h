/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module does with a name.  Each job logs its result or its error. */
#ifndef KERNEL_TEST_JOBS_H
#define KERNEL_TEST_JOBS_H

#include <linux/types.h>

int check_driver(const char *name, unsigned int cases, u32 seed);
int time_driver(const char *name, unsigned int calls, unsigned int size, unsigned int key_size);

#endif /* KERNEL_TEST_JOBS_H */
