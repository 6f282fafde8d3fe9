/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the test programs of lib/ share.
 *
 * A program is one C file that defines operations[].  Its Python test sends
 * requests, each the name of an operation with inputs and the model's answers,
 * and the operation check()s that lib/ gives those answers.
 *
 * checkpatch-ignore: COMPLEX_MACRO,NEW_TYPEDEFS
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "../../../arch/dispatch.h"

/* requests.c */

struct operation {
	const char *name;
	void (*run)(void);
};

/* Ends with an empty entry. */
extern const struct operation operations[];

struct bytes {
	const u8 *data;
	size_t len;
};

/* The fields of the current request, in order.  An operation takes them all. */
bool more_fields(void);
struct bytes next_bytes(void);
u64 next_number(void);

/* Each request brings its own seed, so that a failure repeats on its own. */
size_t random_below(size_t limit);

_Noreturn void fail(const char *file, int line, const char *condition);

#define check(condition) \
	((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

static inline bool equals(const void *data, struct bytes expected)
{
	return !memcmp(data, expected.data, expected.len);
}

static inline struct bytes slice(struct bytes whole, size_t start, size_t len)
{
	return (struct bytes){ whole.data + start, len };
}

/* Cut @len bytes off the front of @rest. */
static inline struct bytes take(struct bytes *rest, size_t len)
{
	check(len <= rest->len);
	*rest = slice(*rest, len, rest->len - len);
	return (struct bytes){ rest->data - len, len };
}

/* buffers.c */

/* What a new buffer holds */
#define UNTOUCHED 0xa5

/* A buffer lies between two guard pages, but can only touch one of them. */
enum placement {
	AFTER_GUARD,
	BEFORE_GUARD,
	ASTRIDE_PAGES,		/* with a random alignment */
	PLACEMENTS
};

static inline enum placement anywhere(void)
{
	return random_below(PLACEMENTS);
}

u8 *guarded_bytes(size_t len, enum placement placement);
u8 *guarded_copy(struct bytes source, enum placement placement);

/* For keys and states, which keep their alignment. */
void *guarded_object(size_t size);

/* Checks that the bytes on either side are still untouched. */
void guarded_free(void *buffer);

bool all_bytes_are(const void *data, size_t len, u8 value);

/* Fail if, between these, more than SIMD_MAX_BYTES of any buffer are used. */
void watch_buffers(void);
void unwatch_buffers(void);

/* pieces.c */

struct piece {
	u8 *src, *dst;
	size_t len;
	/* Private: what is left, counting this piece */
	struct bytes input, output;
};

bool next_piece(struct piece *piece);

/*
 * Cut @in at random, and run the body with each piece in a guarded buffer of
 * its own.  The body must write that part of @out to dst, which may be src.
 */
#define for_each_mapped_piece(p, in, out) \
	for (struct piece p = { .input = (in), .output = (out) }; next_piece(&p);)

/* The same for a body that only reads. */
#define for_each_piece(p, in) for_each_mapped_piece(p, in, (struct bytes){})

/* regions.c */

/*
 * "while (next_implementation(list, &backend))" runs its body on the C code and
 * then on each back end of @list: alone, and with SIMD refused at random.  The body
 * passes @backend to setkey.  It fails unless the right code ran.
 */
#define next_implementation(list, backend) next_of(list(BIT_OR) 0, backend)
bool next_of(unsigned int backends, enum backend *backend);
const char *implementation_name(void);

bool needs_region(enum backend backend);

/* Run @handler, as that of a signal, once the next region has used its registers. */
void interrupt_next_region(void (*handler)(int signal));

/* registers.c */

/* Eight words serve any loop whose arguments are scalars. */
typedef void loop_fn(long a, long b, long c, long d, long e, long f, long g, long h);

/* Make the call, and say whether the callee-saved registers of that kind survived. */
bool call_keeps_integers(loop_fn *loop, const long arguments[8]);
bool call_keeps_vectors(void (*function)(void));

#endif /* TESTS_HARNESS_H */
