// SPDX-License-Identifier: GPL-2.0-only
/*
 * harness list
 *	prints DRIVER OPERATION for each subject that this CPU can run
 * harness apply DRIVER OPERATION BYTES
 *	reads a key, an IV, a message and any tag, and writes the result and its slack
 * harness once DRIVER OPERATION BYTES
 *	calls traced_setkey() and traced_run(), for the cycle models
 * harness time ROUNDS [DRIVER OPERATION BYTES]...
 *	prints a line for each round, with each case's femtoseconds per byte
 *
 * An operation is out of place, as dm-crypt's writes are, unless -in-place follows it.
 * With -new-key, a sample is what cryptsetup benchmark times: 1 MiB under a fresh key.
 *
 * checkpatch-ignore: PREFER_DEFINED_ATTRIBUTE_MACRO
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "harness.h"

#define MAX_SUBJECTS	128
#define DISK_SIZE	(640 * 1024)
#define MAX_SIZE	(1024 * 1024)
#define SECTOR_SIZE	4096
#define WORDS_PER_CASE	3

struct bench_case {
	const struct subject *subject;
	size_t len;
	u8 *dst;
	bool new_key;
};

static const struct subject *subjects[MAX_SUBJECTS];
static size_t num_subjects;

static u8 disk[MAX_SIZE + BENCH_SLACK] __attribute__((aligned(4096)));
static u8 bounce[MAX_SIZE + BENCH_SLACK] __attribute__((aligned(4096)));
static u8 key[BENCH_KEY_SIZE] __attribute__((aligned(8)));
static u64 iv[BENCH_IV_SIZE / sizeof(u64)];

void add_subjects(const struct subject *more, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (num_subjects == MAX_SUBJECTS)
			errx(1, "too many subjects");
		subjects[num_subjects++] = &more[i];
	}
}

static bool can_run(const struct subject *subject)
{
	return backend_available(subject->backend) &&
	       (!subject->available || subject->available());
}

static size_t parse_count(const char *text, size_t max)
{
	char *end;
	size_t count = strtoumax(text, &end, 10);

	if (*end || !count || count > max)
		errx(1, "%s is not a number from 1 to %zu", text, max);
	return count;
}

static struct bench_case parse_case(char **words)
{
	for (size_t i = 0; i < num_subjects; i++) {
		const struct subject *subject = subjects[i];

		if (!strcmp(subject->driver, words[0]) && can_run(subject) &&
		    !strncmp(subject->operation, words[1], strcspn(words[1], "-")))
			return (struct bench_case){
				.subject = subject,
				.len = parse_count(words[2], DISK_SIZE),
				.dst = strstr(words[1], "-in-place") ? disk : bounce,
				.new_key = strstr(words[1], "-new-key"),
			};
	}
	errx(1, "no %s %s on this CPU", words[0], words[1]);
}

static __attribute__((noipa)) void traced_setkey(const struct bench_case *c)
{
	c->subject->setkey(key, c->subject->backend);
}

static __attribute__((noipa)) void traced_run(const struct bench_case *c)
{
	c->subject->run(c->dst, disk, c->len, (u8 *)iv);
}

static void list(void)
{
	for (size_t i = 0; i < num_subjects; i++)
		if (can_run(subjects[i]))
			printf("%s %s\n", subjects[i]->driver, subjects[i]->operation);
}

/* The first long message under a key costs more than the others. */
static void prepare(const struct bench_case *c)
{
	traced_setkey(c);
	if (c->len > SECTOR_SIZE && !c->new_key)
		c->subject->run(bounce, bounce, 2 * SECTOR_SIZE, (u8 *)iv);
}

static void once(struct bench_case c)
{
	prepare(&c);
	traced_run(&c);
}

static void apply(struct bench_case c)
{
	if (!fread(key, sizeof(key), 1, stdin) || !fread(iv, sizeof(iv), 1, stdin) ||
	    fread(disk, 1, c.len + BENCH_SLACK, stdin) < c.len)
		errx(1, "the input is too short");
	once(c);
	fwrite(c.dst, c.len + BENCH_SLACK, 1, stdout);
}

static u64 nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* One pass over the disk, each message under the next number as its IV */
static u64 femtoseconds_per_byte(struct bench_case c)
{
	size_t done, size = c.new_key ? MAX_SIZE : DISK_SIZE;
	u64 start;

	prepare(&c);
	start = nanoseconds();
	for (done = 0; done + c.len <= size; done += c.len) {
		iv[0]++;
		c.subject->run(c.dst + done, disk + done, c.len, (u8 *)iv);
	}
	return (nanoseconds() - start) * 1000000 / done;
}

static void time_cases(size_t rounds, char **words)
{
	while (rounds--) {
		for (char **next = words; *next; next += WORDS_PER_CASE)
			printf("%" PRIu64 " ", femtoseconds_per_byte(parse_case(next)));
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "list"))
		list();
	else if (argc == 2 + WORDS_PER_CASE && !strcmp(argv[1], "apply"))
		apply(parse_case(argv + 2));
	else if (argc == 2 + WORDS_PER_CASE && !strcmp(argv[1], "once"))
		once(parse_case(argv + 2));
	else if (argc > 3 && (argc - 3) % WORDS_PER_CASE == 0 && !strcmp(argv[1], "time"))
		time_cases(parse_count(argv[2], 1000000), argv + 3);
	else
		errx(1, "the commands are list, apply, once and time");
	return 0;
}
