// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times single calls of any algorithm, in place, on a message that starts a page
 * as a sector does.  With dynamic debug on, the time of every call is logged.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/math64.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/timekeeping.h>

#include "jobs.h"
#include "transform.h"

struct timing {
	struct transform transform;
	struct call call;
	unsigned int calls;
	s64 *ns[2];	/* of each call, by call.decrypt */
};

static int set_key(const struct transform *t, unsigned int size)
{
	/* XTS may refuse a key whose halves are equal. */
	static const u8 key[MAX_KEY_SIZE] = { 1 };
	int err = transform_setkey(t, key, size);

	if (err)
		pr_err("%s: refuses key_size=%u: %pe\n", t->driver, size, ERR_PTR(err));
	return err;
}

static int time_call(struct timing *t, unsigned int i, bool decrypt)
{
	u64 before, start;
	int err;

	/* CCM wants a first byte from 1 to 7. */
	memset(t->call.iv, 3, MAX_IV_SIZE);
	t->call.decrypt = decrypt;
	t->call.may_sleep = true;

	/* Reading the clock twice gives the cost of reading it. */
	before = ktime_get_ns();
	start = ktime_get_ns();
	err = transform_call(&t->transform, &t->call);
	t->ns[decrypt][i] = ktime_get_ns() - start - (start - before);

	if (err)
		pr_err("%s: refuses size=%u: %pe\n", t->transform.driver, t->call.len,
		       ERR_PTR(err));
	return err;
}

static int compare_ns(const void *a, const void *b)
{
	const s64 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static void report(const struct timing *t, const char *operation, s64 *ns)
{
	const char *driver = t->transform.driver;
	unsigned int size = t->call.len, tenths;
	s64 median;

	for (unsigned int i = 0; i < t->calls; i++)
		pr_debug("%s: call %s %u %lld\n", driver, operation, size, ns[i]);

	sort(ns, t->calls, sizeof(*ns), compare_ns, NULL);
	median = ns[t->calls / 2];
	if (median <= 0) {
		pr_info("%s: %s %u bytes: too quick for this clock\n", driver, operation, size);
		return;
	}
	tenths = div64_u64(10000ULL * size, median);
	pr_info("%s: %s %u bytes: median %lld ns, %u.%u MB/s\n",
		driver, operation, size, median, tenths / 10, tenths % 10);
}

static int time_calls(struct timing *t)
{
	bool hash = transform_is_hash(&t->transform);

	for (unsigned int i = 0; i < t->calls; i++) {
		/* In turns, so that an AEAD finds its tag. */
		int err = time_call(t, i, false) ?: hash ? 0 : time_call(t, i, true);

		if (err)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	report(t, hash ? "hash" : "encrypt", t->ns[false]);
	if (!hash)
		report(t, "decrypt", t->ns[true]);
	return 0;
}

int time_driver(const char *name, unsigned int calls, unsigned int size, unsigned int key_size)
{
	struct scatterlist sg;
	struct timing t = { .call = { .src = &sg, .dst = &sg, .len = size }, .calls = calls };
	int err = transform_alloc(&t.transform, name);
	unsigned int room;
	u8 *message;

	if (err)
		return err;
	room = size + t.transform.tag_size;
	message = alloc_pages_exact(room, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	t.call.request = kzalloc(t.transform.header_size + t.transform.context_size, GFP_KERNEL);
	t.call.iv = kmalloc(MAX_IV_SIZE, GFP_KERNEL);
	t.ns[false] = kvmalloc_array(2 * calls, sizeof(s64), GFP_KERNEL);

	if (message && t.call.request && t.call.iv && t.ns[false]) {
		t.ns[true] = t.ns[false] + calls;
		sg_init_one(&sg, message, room);
		err = set_key(&t.transform, key_size) ?: time_calls(&t);
	} else {
		err = -ENOMEM;
	}

	kvfree(t.ns[false]);
	kfree(t.call.iv);
	kfree(t.call.request);
	if (message)
		free_pages_exact(message, room);
	transform_free(&t.transform);
	return err;
}
