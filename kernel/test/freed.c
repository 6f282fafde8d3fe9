// SPDX-License-Identifier: GPL-2.0-only
/*
 * A last look at a transform's context, as it is freed.
 *
 * Freed memory must not be read, and the allocator may have changed it.  But
 * kfree() passes its tracepoint first, when the block is as its owner left it.
 * A kernel without tracepoints shows nothing.
 */
#include <crypto/algapi.h>
#include <linux/mm.h>
#include <trace/events/kmem.h>

#include "freed.h"

static struct watch {
	const void *object;
	const void *secret;
	size_t size;
	enum freed verdict;
} watches[2];

static void on_kfree(void *unused, unsigned long call_site, const void *object)
{
	for (struct watch *w = watches; w < watches + ARRAY_SIZE(watches); w++) {
		if (!object || object != READ_ONCE(w->object))
			continue;
		WRITE_ONCE(w->object, NULL);
		w->verdict = memchr_inv(w->secret, 0, w->size) ? FREED_WITH_LEFTOVER : FREED_WIPED;
	}
}

static void watch(struct watch *w, const void *object, const void *secret, size_t size)
{
	w->secret = secret;
	w->size = size;
	w->verdict = FREED_UNSEEN;
	/* on_kfree() finds the rest ready if it finds this. */
	smp_store_release(&w->object, object);
}

void freed_watch_start(void)
{
	register_trace_kfree(on_kfree, NULL);
}

void freed_watch_stop(void)
{
	unregister_trace_kfree(on_kfree, NULL);
	tracepoint_synchronize_unregister();
}

enum freed free_and_look(struct transform *t, const void *extra, size_t extra_size)
{
	/* What came from vmalloc() passes no tracepoint. */
	bool extra_is_seen = extra && !is_vmalloc_addr(extra);

	watch(&watches[0], t->object, crypto_tfm_ctx(t->base), t->base->__crt_alg->cra_ctxsize);
	watch(&watches[1], extra, extra, extra_size);
	transform_free(t);
	WRITE_ONCE(watches[0].object, NULL);
	WRITE_ONCE(watches[1].object, NULL);
	if (extra_is_seen && watches[0].verdict == FREED_WIPED)
		return watches[1].verdict;
	return watches[0].verdict;
}
