/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What older kernels lack.  Stable kernels take backports, so test for a header
 * or a macro, never for a version.
 */
#ifndef KERNEL_COMPAT_H
#define KERNEL_COMPAT_H

#include <crypto/skcipher.h>
#include <linux/module.h>

#include "../port/base.h"

/*
 * What our modules export to each other is private.  The kernel's macros take a
 * namespace as a bare word up to 6.12, and as a string after that.
 */
#ifdef HAVE_BARE_NAMESPACES
#define EXPORT_PRIVATE(symbol) EXPORT_SYMBOL_NS_GPL(symbol, MYSTRIUM)
#else
#define EXPORT_PRIVATE(symbol) EXPORT_SYMBOL_NS_GPL(symbol, "MYSTRIUM")
#endif
#define IMPORT_NAMESPACE(string) MODULE_INFO(import_ns, string)

/* Before <crypto/blake2s.h>, this gives the older kernels' struct its new name. */
#define blake2s_state blake2s_ctx

/* Whether AF_ALG says that this is a piece of a message.  Up to 6.6 it never does. */
static inline bool skcipher_request_is_cut(const struct skcipher_request *req)
{
#ifdef CRYPTO_SKCIPHER_REQ_NOTFINAL
	return req->base.flags & (CRYPTO_SKCIPHER_REQ_NOTFINAL | CRYPTO_SKCIPHER_REQ_CONT);
#else
	return false;
#endif
}

#endif /* KERNEL_COMPAT_H */
