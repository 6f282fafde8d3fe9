// SPDX-License-Identifier: GPL-2.0-only
/*
 * Write pages with O_DIRECT while another thread changes some words of each, as
 * happens to a page under writeback, and read them back.
 *
 *   changing_pages DEVICE ROUNDS
 *
 * A round counts only if the words did change during the write.  Prints how
 * many pages came back with any other byte damaged.
 *
 * checkpatch-ignore: COMPLEX_MACRO,PREFER_DEFINED_ATTRIBUTE_MACRO
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGES		8
#define PAGE_WORDS	1024
#define STILL		0x61616161

/* In each branch of the first sector's head, and in bodies */
static const int busy_words[] = { 3, 21, 100, 600 };

static unsigned int source[PAGES][PAGE_WORDS] __attribute__((aligned(4096)));
static unsigned int result[PAGES][PAGE_WORDS] __attribute__((aligned(4096)));
static atomic_uint changes;

#define for_each_busy_word(page, word)			\
	for (int page = 0; page < PAGES; page++)	\
		for (const int *word = busy_words; word < (&busy_words)[1]; word++)

#define must(condition) ((condition) ? (void)0 : err(1, #condition))

static void run_on(int cpu)
{
	cpu_set_t set = {};

	CPU_SET(cpu, &set);
	must(!sched_setaffinity(0, sizeof(set), &set));
}

static void *change(void *unused)
{
	run_on(1);
	for (;; changes++) {
		for_each_busy_word(page, word)
			__atomic_store_n(&source[page][*word], changes, __ATOMIC_RELAXED);
	}
	return unused;
}

static int damaged_pages(void)
{
	unsigned int still[PAGE_WORDS];
	int damaged = 0;

	memset(still, (char)STILL, sizeof(still));
	for_each_busy_word(page, word)
		result[page][*word] = STILL;
	for (int page = 0; page < PAGES; page++)
		damaged += memcmp(result[page], still, sizeof(still)) != 0;
	return damaged;
}

int main(int argc, char **argv)
{
	int damaged = 0, raced = 0, file;
	pthread_t thread;

	if (argc != 3)
		errx(2, "usage: changing_pages DEVICE ROUNDS");
	memset(source, (char)STILL, sizeof(source));
	file = open(argv[1], O_RDWR | O_DIRECT);
	must(file >= 0 && !pthread_create(&thread, NULL, change, NULL));
	run_on(0);
	while (!changes)
		sched_yield();

	while (raced < atoi(argv[2])) {
		unsigned int before = changes;

		must(pwrite(file, source, sizeof(source), 0) == sizeof(source));
		raced += changes != before;
		must(pread(file, result, sizeof(result), 0) == sizeof(result));
		damaged += damaged_pages();
	}
	printf("%d\n", damaged);
	return 0;
}
