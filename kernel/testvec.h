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
	const char *iv_out;
	const char *ptext;
	const char *ctext;
	unsigned short klen;
	unsigned int len;
};

struct hash_testvec {
	const char *key;
	const char *plaintext;
	const char *digest;
	unsigned int psize;
	unsigned short ksize;
};

/* The tag ends ctext.  With novrfy it is forged, and there is no ptext. */
struct aead_testvec {
	const char *key;
	const char *iv;
	const char *ptext;
	const char *assoc;
	const char *ctext;
	unsigned char novrfy;
	unsigned char klen;
	unsigned int plen;
	unsigned int clen;
	unsigned int alen;
};

#endif /* KERNEL_TESTVEC_H */
