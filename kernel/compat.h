/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What older kernels lack.  Stable kernels take backports, so test for a header
 * or a macro, never for a version.
 */
#ifndef KERNEL_COMPAT_H
#define KERNEL_COMPAT_H

#include <crypto/skcipher.h>

/* Kbuild looks for the header, since sparse lacks __has_include(). */
#ifndef HAVE_ASM_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifndef __uninitialized
#if __has_attribute(uninitialized)
#define __uninitialized __attribute__((uninitialized))
#else
#define __uninitialized
#endif
#endif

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
