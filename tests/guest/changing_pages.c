// SPDX-License-Identifier: GPL-2.0-only
/*
 * Encrypt pages while another thread changes some words of each, as happens to a
 * page under writeback, and decrypt the result.
 *
 *   changing_pages disk DEVICE ROUNDS      writes with O_DIRECT, and reads back
 *   changing_pages socket DRIVER ROUNDS    splices into AF_ALG, as one scattered message
 *
 * A round counts only if the words did change during the encryption.  Prints how
 * many pages came back with any other byte damaged.
 *
 * checkpatch-ignore: COMPLEX_MACRO,PREFER_DEFINED_ATTRIBUTE_MACRO
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/if_alg.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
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

static int open_cipher(const char *driver)
{
	struct sockaddr_alg address = { .salg_family = AF_ALG, .salg_type = "skcipher" };
	int cipher = socket(AF_ALG, SOCK_SEQPACKET, 0);

	snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s", driver);
	must(!bind(cipher, (struct sockaddr *)&address, sizeof(address)));
	must(!setsockopt(cipher, SOL_ALG, ALG_SET_KEY, source, 32));
	return accept(cipher, NULL, NULL);
}

/* The kernel reads @pages themselves, not a copy.  The IV is all zeros. */
static void crypt_spliced(int cipher, unsigned int operation, void *pages)
{
	char control[CMSG_SPACE(sizeof(operation))] __attribute__((aligned(8))) = {};
	struct msghdr message = { .msg_control = control, .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	struct iovec data = { pages, sizeof(source) };
	int ends[2];

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(operation)), SOL_ALG, ALG_SET_OP };
	memcpy(CMSG_DATA(header), &operation, sizeof(operation));
	must(!sendmsg(cipher, &message, MSG_MORE) && !pipe(ends));
	must(vmsplice(ends[1], &data, 1, 0) == sizeof(source));
	must(splice(ends[0], NULL, cipher, NULL, sizeof(source), 0) == sizeof(source));
	must(read(cipher, result, sizeof(result)) == sizeof(result));
	must(!close(ends[0]) && !close(ends[1]));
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
	bool disk;

	if (argc != 4)
		errx(2, "usage: changing_pages disk|socket DEVICE|DRIVER ROUNDS");
	disk = !strcmp(argv[1], "disk");
	memset(source, (char)STILL, sizeof(source));
	file = disk ? open(argv[2], O_RDWR | O_DIRECT) : open_cipher(argv[2]);
	must(file >= 0 && !pthread_create(&thread, NULL, change, NULL));
	run_on(0);
	while (!changes)
		sched_yield();

	while (raced < atoi(argv[3])) {
		unsigned int before = changes;

		if (disk)
			must(pwrite(file, source, sizeof(source), 0) == sizeof(source));
		else
			crypt_spliced(file, ALG_OP_ENCRYPT, source);
		raced += changes != before;
		if (disk)
			must(pread(file, result, sizeof(result), 0) == sizeof(result));
		else
			crypt_spliced(file, ALG_OP_DECRYPT, result);
		damaged += damaged_pages();
	}
	printf("%d\n", damaged);
	return 0;
}
