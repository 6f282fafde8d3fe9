/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The structs of testmgr_vectors.h.  Their members are those of the kernel's
 * crypto/testmgr.h that we use, so the same vectors also compile into testmgr.
 */
#ifndef KERNEL_TESTVEC_H
#define KERNEL_TESTVEC_H

struct cipher_testvec {
	const char *key;
	const char *iv;
	const char *ptext;
	const char *ctext;
	unsigned short klen;
	unsigned int len;
};

#endif /* KERNEL_TESTVEC_H */
