/* SPDX-License-Identifier: GPL-2.0-only */
/* A last look at a transform's context, as it is freed. */
#ifndef KERNEL_TEST_FREED_H
#define KERNEL_TEST_FREED_H

#include "transform.h"

enum freed { FREED_UNSEEN, FREED_WIPED, FREED_WITH_LEFTOVER };

void freed_watch_start(void);
void freed_watch_stop(void);

/* @extra is NULL, or a block that the transform owns and must also wipe. */
enum freed free_and_look(struct transform *t, const void *extra, size_t extra_size);

#endif /* KERNEL_TEST_FREED_H */
