/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scatterlists of an AEAD request: associated data, text, and after the
 * ciphertext a tag.  Once aead_message_init() has passed, nothing here can fail,
 * so a bad request writes nothing.
 */
#ifndef KERNEL_AEAD_H
#define KERNEL_AEAD_H

#include <crypto/internal/aead.h>

#include "walk.h"

/**
 * struct aead_message - a request whose scatterlists are long enough
 * @req: the request
 * @len: the length of its text, without the tag
 * @tag_size: that of the tag
 * @src_nents: the entries of the source that hold the input
 * @dst_nents: those of the destination that take the output
 */
struct aead_message {
	struct aead_request *req;
	unsigned int len;
	unsigned int tag_size;
	int src_nents;
	int dst_nents;
};

static inline size_t aead_tag_offset(const struct aead_message *m)
{
	return (size_t)m->req->assoclen + m->len;
}

static inline int aead_message_init(struct aead_message *m, struct aead_request *req, bool enc)
{
	u64 opened, sealed;

	m->req = req;
	m->tag_size = crypto_aead_authsize(crypto_aead_reqtfm(req));
	if (!enc && req->cryptlen < m->tag_size)
		return -EINVAL;
	m->len = req->cryptlen - (enc ? 0 : m->tag_size);

	opened = (u64)req->assoclen + m->len;
	sealed = opened + m->tag_size;
	m->src_nents = walk_nents(req->src, enc ? opened : sealed);
	m->dst_nents = walk_nents(req->dst, enc ? sealed : opened);
	return m->src_nents < 0 || m->dst_nents < 0 ? -EINVAL : 0;
}

static inline void aead_walk_ad(struct walk *walk, const struct aead_message *m)
{
	walk_start(walk, NULL, m->req->src, 0, m->req->assoclen);
}

static inline void aead_walk_text(struct walk *walk, const struct aead_message *m)
{
	walk_start(walk, m->req->dst, m->req->src, m->req->assoclen, m->len);
}

/* For a second pass, over what the first one wrote */
static inline void aead_walk_output(struct walk *walk, const struct aead_message *m)
{
	walk_start(walk, m->req->dst, m->req->dst, m->req->assoclen, m->len);
}

static inline void aead_read_tag(const struct aead_message *m, u8 *tag)
{
	sg_pcopy_to_buffer(m->req->src, m->src_nents, tag, m->tag_size, aead_tag_offset(m));
}

static inline void aead_write_tag(const struct aead_message *m, const u8 *tag)
{
	sg_pcopy_from_buffer(m->req->dst, m->dst_nents, tag, m->tag_size, aead_tag_offset(m));
}

/* After a forgery, the caller must get none of the plaintext. */
static inline void aead_wipe_output(const struct aead_message *m)
{
	sg_zero_buffer(m->req->dst, m->dst_nents, m->len, m->req->assoclen);
}

#endif /* KERNEL_AEAD_H */
