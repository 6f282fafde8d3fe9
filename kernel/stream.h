/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the stream ciphers' glue shares: never to repeat keystream when a
 * message is cut on its way here.
 *
 * AF_ALG cuts a message and passes each piece with the IV as we left it, and up to
 * 6.6 it does not say that it did.  libkcapi and its tools cut by themselves,
 * and send the same IV again with every piece.
 */
#ifndef KERNEL_STREAM_H
#define KERNEL_STREAM_H

#include <crypto/internal/skcipher.h>

#include "compat.h"
#include "walk.h"

/* The smallest piece that libkcapi's tools cut.  It might be one, so refuse it. */
#define STREAM_REFUSED_SIZE 61440

/* Call this first, and do nothing if it fails. */
static inline int stream_check(const struct skcipher_request *req)
{
	if (skcipher_request_is_cut(req) || req->cryptlen >= STREAM_REFUSED_SIZE)
		return -EMSGSIZE;
	return 0;
}

/*
 * Pass the message through @xor, which continues the keystream of @state.  Then
 * replace the IV with the keystream that follows, so that a piece which AF_ALG
 * has cut without a sign at least gets keystream of its own.
 */
static __always_inline int stream_crypt(struct skcipher_request *req, void *state,
					void (*xor)(void *state, u8 *dst,
						    const u8 *src, size_t len))
{
	unsigned int iv_size = crypto_skcipher_ivsize(crypto_skcipher_reqtfm(req));
	struct walk walk;
	int err = walk_start(&walk, req->dst, req->src, 0, req->cryptlen);

	if (err)
		return err;
	while (walk_next(&walk))
		xor(state, walk.dst, walk.src, walk.len);

	memset(req->iv, 0, iv_size);
	xor(state, req->iv, req->iv, iv_size);
	return 0;
}

#endif /* KERNEL_STREAM_H */
