/* SPDX-License-Identifier: GPL-2.0-only */
/* What the harness can measure.  Each file in subjects/ adds its own. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "../../../arch/dispatch.h"

/* A subject with a shorter key or IV takes the first bytes. */
#define BENCH_KEY_SIZE	32
#define BENCH_IV_SIZE	32

/* Room after a message, for a tag or a digest */
#define BENCH_SLACK	64

/**
 * struct subject - one operation of one driver
 * @driver: the first word of its rows
 * @operation: the second
 * @backend: ours, or the one whose CPU feature a peer needs
 * @available: whether this CPU has all else that it needs; may be NULL
 * @setkey: expands a key into storage of the subject's own
 * @run: processes one whole message, or writes its digest.
 */
struct subject {
	const char *driver;
	const char *operation;
	enum backend backend;
	bool (*available)(void);
	void (*setkey)(const u8 *key, enum backend backend);
	void (*run)(u8 *dst, const u8 *src, size_t len, const u8 *iv);
};

void add_subjects(const struct subject *subjects, size_t count);

#define ADD_SUBJECTS(array)						\
static void __attribute__((constructor)) register_##array(void)		\
{									\
	add_subjects(array, ARRAY_SIZE(array));				\
}

/* The subjects for one operation of the driver NAME-BACKEND, on each back end of @list */
#define SUBJECT(impl, name, operation, setkey, run) \
	{ name "-" #impl, operation, BACKEND_##impl, NULL, setkey, run },
#define SUBJECTS(list, ...) WITH_GENERIC(list, SUBJECT, __VA_ARGS__)

#endif /* BENCH_HARNESS_H */
