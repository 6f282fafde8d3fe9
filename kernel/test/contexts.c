// SPDX-License-Identifier: GPL-2.0-only
/* Running a trial while the same key is busy with another. */
#include <asm/simd.h>
#include <crypto/internal/simd.h>
#include <linux/kthread.h>
#include <linux/sched.h>

#include "contexts.h"

/* How long to try to interrupt a call.  With PREEMPT_RT, no softirq ever does. */
#define MAX_TICKS	32
/* How long to wait for a neighbour, whose CPU may have other work */
#define MAX_WAIT	(10 * HZ)

static void on_tick(struct timer_list *timer)
{
	struct softirq_run *run = container_of(timer, struct softirq_run, timer);

	run->interrupted = current == run->task && READ_ONCE(run->victim->in_call);
	if (!run->interrupted && --run->ticks_left) {
		mod_timer(timer, jiffies);
		return;
	}
	run->simd_usable = crypto_simd_usable();
	trial_run(run->trial);
	/* From here on the timer is idle, and @run may be freed. */
	smp_store_release(&run->done, true);
}

/* Repeat @victim until a timer's softirq has interrupted it, and has run @trial there. */
void run_in_softirq(struct softirq_run *run, struct trial *trial, struct trial *victim)
{
	*run = (struct softirq_run){
		.trial = trial,
		.victim = victim,
		.task = current,
		.ticks_left = MAX_TICKS,
	};
	timer_setup(&run->timer, on_tick, TIMER_PINNED);
	mod_timer(&run->timer, jiffies);
	/* Pairs with the release in on_tick(). */
	while (!smp_load_acquire(&run->done)) {
		trial_run(victim);
		cond_resched();
	}
}

static int repeat(void *trial)
{
	while (!kthread_should_stop()) {
		trial_run(trial);
		cond_resched();
	}
	return 0;
}

/* The caller stays on its CPU until neighbours_stop(), which it must call after an error too. */
int neighbours_start(struct neighbours *n)
{
	unsigned int cpu;

	migrate_disable();
	n->count = 0;
	for_each_online_cpu(cpu) {
		struct task_struct *thread;

		if (cpu == smp_processor_id() || n->count == MAX_NEIGHBOURS)
			continue;
		thread = kthread_run_on_cpu(repeat, n->trials[n->count], cpu, "mystrium/%u");
		if (IS_ERR(thread))
			return PTR_ERR(thread);
		n->threads[n->count++] = thread;
	}
	return 0;
}

void neighbours_stop(struct neighbours *n)
{
	migrate_enable();
	while (n->count)
		kthread_stop(n->threads[--n->count]);
}

static bool any_in_call(const struct neighbours *n)
{
	for (unsigned int i = 0; i < n->count; i++)
		if (READ_ONCE(n->trials[i]->in_call))
			return true;
	return false;
}

/* Run @trial, and return whether it began during a neighbour's call. */
bool run_beside(struct neighbours *n, struct trial *trial)
{
	unsigned long deadline = jiffies + MAX_WAIT;
	bool busy;

	do {
		cond_resched();
		busy = any_in_call(n);
	} while (!busy && n->count && time_before(jiffies, deadline));
	trial_run(trial);
	return busy;
}
