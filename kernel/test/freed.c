// SPDX-License-Identifier: GPL-2.0-only
/*
 * A last look at a transform's context, as it is freed.
 *
 * Freed memory must not be read, and the allocator may have changed it.  But
 * kfree() passes its tracepoint first, when the block is as its owner left it.
 * A kernel without tracepoints shows nothing.
 */
#include <crypto/algapi.h>
#include <trace/events/kmem.h>

#include "freed.h"

static struct {
	const void *object;
	const void *context;
	size_t size;
	enum freed verdict;
} watch;

static void on_kfree(void *unused, unsigned long call_site, const void *object)
{
	if (!object || object != READ_ONCE(watch.object))
		return;
	WRITE_ONCE(watch.object, NULL);
	watch.verdict = memchr_inv(watch.context, 0, watch.size) ? FREED_WITH_LEFTOVER :
								    FREED_WIPED;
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

enum freed free_and_look(struct transform *t)
{
	watch.context = crypto_tfm_ctx(t->base);
	watch.size = t->base->__crt_alg->cra_ctxsize;
	watch.verdict = FREED_UNSEEN;
	WRITE_ONCE(watch.object, t->object);
	transform_free(t);
	WRITE_ONCE(watch.object, NULL);
	return watch.verdict;
}
