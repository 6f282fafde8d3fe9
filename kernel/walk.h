/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A walk over a source scatterlist and, in step with it, a destination:
 *
 *	err = walk_start(&walk, dst, src, skip, len);
 *	while (!err && walk_next(&walk))
 *		process(walk.dst, walk.src, walk.len);
 *
 * Unlike skcipher_walk, it can start at an offset, can do without a destination,
 * never allocates and works in any context.  The loop must not sleep or break.
 */
#ifndef KERNEL_WALK_H
#define KERNEL_WALK_H

#include <linux/minmax.h>
#include <linux/scatterlist.h>
#include <linux/sizes.h>

/**
 * struct walk - a walk in progress
 * @dst: the current piece of the destination, if there is one
 * @src: the current piece of the source
 * @len: the piece's length, at most 4 KiB since a mapping holds off preemption;
 *	 lower it to get the rest again
 * @left: the bytes from the start of the piece to the end of the walk
 * @in: private
 * @out: private
 * @separate: private
 * @in_place: private
 */
struct walk {
	u8 *dst;
	const u8 *src;
	size_t len;
	size_t left;
	struct sg_mapping_iter in, out;
	bool separate;
	bool in_place;
};

/* Whether one mapping of @sg's page reaches its first @len bytes, which then need no walk */
static inline bool in_one_page(const struct scatterlist *sg, unsigned int len)
{
	return len <= sg->length && len <= PAGE_SIZE &&
	       sg->offset <= PAGE_SIZE - len;
}

/*
 * The number of entries that hold @len bytes, or -EINVAL if the list is short
 * or sg_miter cannot follow it.  That loses a page, for sg_copy_buffer() too,
 * after an empty entry whose offset is a whole number of pages.
 */
static inline int walk_nents(struct scatterlist *sg, u64 len)
{
	int nents = sg_nents_for_len(sg, len);

	for (int i = 0; i < nents; i++, sg = sg_next(sg))
		if (!sg->length && sg->offset && PAGE_ALIGNED(sg->offset))
			return -EINVAL;
	return nents;
}

static inline int walk_start_list(struct sg_mapping_iter *miter,
				  struct scatterlist *sg, size_t skip, size_t len,
				  unsigned int direction)
{
	int nents = walk_nents(sg, (u64)skip + len);

	if (nents < 0)
		return nents;
	sg_miter_start(miter, sg, nents, direction | SG_MITER_ATOMIC);
	sg_miter_skip(miter, skip);
	return 0;
}

/* Walk @len bytes from @skip on.  @dst may be NULL.  Fails as walk_nents(). */
static inline int walk_start(struct walk *walk, struct scatterlist *dst,
			     struct scatterlist *src, size_t skip, size_t len)
{
	*walk = (struct walk){ .left = len, .separate = dst && dst != src, .in_place = dst == src };

	/* One mapping, so that even in highmem the pointers show that no copy is needed. */
	if (walk->in_place)
		return walk_start_list(&walk->in, src, skip, len, SG_MITER_TO_SG);
	return walk_start_list(&walk->in, src, skip, len, SG_MITER_FROM_SG) ?:
	       dst ? walk_start_list(&walk->out, dst, skip, len, SG_MITER_TO_SG) : 0;
}

/* Unmap the current piece and map the next.  Returns false at the end. */
static inline bool walk_next(struct walk *walk)
{
	/* Highmem mappings must be dropped in reverse order. */
	if (walk->separate) {
		walk->out.consumed = walk->len;
		sg_miter_stop(&walk->out);
	}
	walk->in.consumed = walk->len;
	sg_miter_stop(&walk->in);

	walk->left -= walk->len;
	if (!walk->left)
		return false;

	/* walk_start() has checked that neither list can end here. */
	sg_miter_next(&walk->in);
	walk->src = walk->in.addr;
	walk->len = min3(walk->left, walk->in.length, (size_t)SZ_4K);
	if (walk->in_place)
		walk->dst = walk->in.addr;
	if (walk->separate) {
		sg_miter_next(&walk->out);
		walk->dst = walk->out.addr;
		walk->len = min(walk->len, walk->out.length);
	}
	return true;
}

#endif /* KERNEL_WALK_H */
