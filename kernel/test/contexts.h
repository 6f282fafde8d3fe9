/* SPDX-License-Identifier: GPL-2.0-only */
/* Running a trial while the same key is busy with another. */
#ifndef KERNEL_TEST_CONTEXTS_H
#define KERNEL_TEST_CONTEXTS_H

#include <linux/timer.h>

#include "trial.h"

#define MAX_NEIGHBOURS 3

struct softirq_run {
	struct timer_list timer;
	struct trial *trial, *victim;
	struct task_struct *task;
	unsigned int ticks_left;
	bool interrupted;	/* whether it came during a call of the victim */
	bool simd_usable;
	bool done;
};

/* Threads on other CPUs, each of which repeats a trial */
struct neighbours {
	unsigned int count;
	struct task_struct *threads[MAX_NEIGHBOURS];
	struct trial *trials[MAX_NEIGHBOURS];
};

void run_in_softirq(struct softirq_run *run, struct trial *trial, struct trial *victim);
int neighbours_start(struct neighbours *neighbours);
void neighbours_stop(struct neighbours *neighbours);
bool run_beside(struct neighbours *neighbours, struct trial *trial);

#endif /* KERNEL_TEST_CONTEXTS_H */
