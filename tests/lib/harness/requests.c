// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads requests from stdin, and prints a dot for each one that passes.
 *
 * A field is a 32-bit length and that many bytes, and a number is a field of 8
 * bytes; both are big-endian.  A request is a field that holds further fields:
 * the operation's name, a seed, and the operation's own.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

static struct bytes unread;
static unsigned short random_state[3];

void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: on %s: expected %s\n", file, line,
		implementation_name(), condition);
	_exit(EXIT_FAILURE);
}

bool more_fields(void)
{
	return unread.len;
}

struct bytes next_bytes(void)
{
	return take(&unread, get_unaligned_be32(take(&unread, sizeof(u32)).data));
}

u64 next_number(void)
{
	struct bytes field = next_bytes();

	check(field.len == sizeof(u64));
	return get_unaligned_be64(field.data);
}

size_t random_below(size_t limit)
{
	/* The generator's low bits have short periods. */
	return (u64)nrand48(random_state) * limit >> 31;
}

static const struct operation *find_operation(struct bytes name)
{
	for (const struct operation *op = operations; ; op++) {
		check(op->name);
		if (strlen(op->name) == name.len && equals(op->name, name))
			return op;
	}
}

static void run_request(struct bytes request)
{
	const struct operation *op;
	u64 seed;

	unread = request;
	op = find_operation(next_bytes());
	seed = next_number();
	for (size_t i = 0; i < ARRAY_SIZE(random_state); i++)
		random_state[i] = seed >> (16 * i);
	check(call_keeps_vectors(op->run));
	check(!more_fields());
}

int main(void)
{
	u8 header[sizeof(u32)];

	/* None may go untested. */
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		check(backend_available(backend));

	while (fread(header, sizeof(header), 1, stdin)) {
		size_t len = get_unaligned_be32(header);
		u8 *request = malloc(len);

		check(request && fread(request, len, 1, stdin));
		run_request((struct bytes){ request, len });
		free(request);
		check(write(STDOUT_FILENO, ".", 1) == 1);
	}
	return 0;
}
