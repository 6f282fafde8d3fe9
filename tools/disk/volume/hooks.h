/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What unlocking a volume needs from the program that does it. */
#ifndef VOLUME_HOOKS_H
#define VOLUME_HOOKS_H

#include "secret.h"

/* The caller's way to its user */
struct unlock_hooks {
	/* The volume key if the user named its file, or else the passphrase; @len bytes unless 0 */
	bool (*get_secret)(const void *context, size_t len, struct secret *secret,
			   struct failure *failure);
	const void *context;
	void (*warn)(const char *format, ...);
};

#endif /* VOLUME_HOOKS_H */
