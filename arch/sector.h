/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What C and assembly share about the functions of SECTOR_BACKENDS:
 *
 *	void mystrium_{en,de}crypt_sector_BACKEND(u8 *dst, const u8 *src, size_t len,
 *			const u8 *tweak, const struct multimix_masks *masks,
 *			const struct mystrium_length_terms *wide)
 *
 * Each does all of Mystrium on 512, 1024, 2048 or 4096 bytes under a 32-byte tweak.
 * Data may have any alignment.  Each byte of @src is read once.
 *
 * @dst may hold plaintext and ciphertext on the way, but never L, R or a digest.
 * Whoever can watch it, as with O_DIRECT, could work out the masks from those.
 *
 * checkpatch-ignore: COMPLEX_MACRO (x86 would take parentheses for an address)
 */
#ifndef ARCH_SECTOR_H
#define ARCH_SECTOR_H

/* Offsets from @wide */
#define WIDE_PLAIN	0
#define WIDE_NEGATED	64
#define WIDE_PADDED	192

/* Offsets from @masks, which follow the narrow terms in struct mystrium_key */
#define NARROW_PLAIN	-256
#define NARROW_NEGATED	-192
#define NARROW_PADDED	-64

#endif /* ARCH_SECTOR_H */
