/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The AEAD request that dm-crypt makes for a sector, as plain buffers.  Each of its
 * lists has four entries: the sector's number, its IV, its text and its tag.
 */
#ifndef KERNEL_AEAD_SECTOR_H
#define KERNEL_AEAD_SECTOR_H

#include <crypto/internal/aead.h>
#include <linux/highmem.h>

#include "walk.h"

#define AEAD_SECTOR_AD_SIZE	(sizeof(u64) + 16)
#define AEAD_SECTOR_TAG_SIZE	16
#define AEAD_SECTOR_ENTRIES	4
#define AEAD_SECTOR_LENGTHS(len) \
	{ sizeof(u64), AEAD_SECTOR_AD_SIZE - sizeof(u64), (len), AEAD_SECTOR_TAG_SIZE }

/**
 * struct aead_sector - such a request
 * @ad: a copy of its associated data
 * @tag: one of the tag to check, or room for the tag to write
 * @dst: the output, while it is mapped
 * @src: the input
 * @len: their length
 * @src_text: private
 * @dst_text: private
 */
struct aead_sector {
	u8 ad[AEAD_SECTOR_AD_SIZE];
	u8 tag[AEAD_SECTOR_TAG_SIZE];
	u8 *dst;
	const u8 *src;
	unsigned int len;
	struct scatterlist *src_text, *dst_text;
};

/* The third entry of @sg, if the list has just this shape and no entry crosses a page */
static inline struct scatterlist *aead_text_entry(struct scatterlist *sg, unsigned int len)
{
	const unsigned int lengths[] = AEAD_SECTOR_LENGTHS(len);
	struct scatterlist *text = NULL;

	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		if (i)
			sg = sg_next(sg);
		if (!sg || sg->length != lengths[i] || !in_one_page(sg, lengths[i]))
			return NULL;
		if (i == 2)
			text = sg;
	}
	return text;
}

static inline bool aead_find_sector(struct aead_sector *s, struct aead_request *req, bool enc)
{
	if (req->assoclen != AEAD_SECTOR_AD_SIZE || req->cryptlen <= AEAD_SECTOR_TAG_SIZE)
		return false;
	s->len = req->cryptlen - (enc ? 0 : AEAD_SECTOR_TAG_SIZE);
	s->src_text = aead_text_entry(req->src, s->len);
	s->dst_text = aead_text_entry(req->dst, s->len);
	return s->src_text && s->dst_text;
}

static inline void aead_read_entry(u8 *to, struct scatterlist *sg)
{
	memcpy_from_page((char *)to, sg_page(sg), sg->offset, sg->length);
}

static inline bool aead_sector_has_two_pages(const struct aead_sector *s)
{
	return sg_page(s->src_text) != sg_page(s->dst_text);
}

/* One page is mapped once, so that the pointers show when no copy is needed. */
static inline void aead_map_sector(struct aead_sector *s, struct aead_request *req, bool enc)
{
	u8 *page;

	aead_read_entry(s->ad, req->src);
	aead_read_entry(s->ad + sizeof(u64), sg_next(req->src));
	if (!enc)
		aead_read_entry(s->tag, sg_next(s->src_text));

	page = kmap_local_page(sg_page(s->src_text));
	s->src = page + s->src_text->offset;
	if (aead_sector_has_two_pages(s))
		page = kmap_local_page(sg_page(s->dst_text));
	s->dst = page + s->dst_text->offset;
}

static inline void aead_unmap_sector(struct aead_sector *s, bool enc)
{
	struct scatterlist *tag = sg_next(s->dst_text);

	if (aead_sector_has_two_pages(s))
		kunmap_local(s->dst);
	kunmap_local(s->src);
	flush_dcache_page(sg_page(s->dst_text));
	if (enc)
		memcpy_to_page(sg_page(tag), tag->offset, (const char *)s->tag, tag->length);
}

#endif /* KERNEL_AEAD_SECTOR_H */
