/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cipher specs under which dm-crypt runs our ciphers, AES and Adiantum. */
#ifndef VOLUME_CIPHER_SPEC_H
#define VOLUME_CIPHER_SPEC_H

#include "iv_mode.h"

#define MAX_KEY_COUNT	64
#define MIN_KEY_SIZE	16
#define MAX_KEY_SIZE	64

enum cipher {
	CIPHER_MYSTRIUM, CIPHER_MYSTERION_XTS, CIPHER_SANSE, CIPHER_GIMLI,
	CIPHER_AES_XTS, CIPHER_AES_CBC, CIPHER_AES_CBC_ESSIV, CIPHER_ADIANTUM12, CIPHER_ADIANTUM20,
};

/* Sizes are in bytes. */
struct cipher_traits {
	unsigned int min_key_size, max_key_size, key_size_step, iv_size, block_size;
	bool authenticates;
};

const struct cipher_traits *traits_of(enum cipher cipher);

struct cipher_spec {
	enum cipher cipher;
	enum iv_mode iv_mode;
	unsigned int key_count;		/* a power of two; sectors take the keys in turn */
};

/* Returns NULL, or why @text cannot be read, as words to follow it. */
const char *parse_cipher_spec(const char *text, struct cipher_spec *spec);

/* Whether a volume key of @len bytes splits into keys that the cipher takes */
bool key_size_fits(const struct cipher_spec *spec, size_t len);

#endif /* VOLUME_CIPHER_SPEC_H */
