/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that changer.c and changing_source.c share: the file "source" */
#ifndef TESTS_CHANGING_H
#define TESTS_CHANGING_H

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Where the emulated program maps it, which is free on all of our CPUs */
#define SHARED_ADDRESS	0x30000000UL

struct shared {
	uint8_t source[16384];
	uint8_t changing;
};

static struct shared *map_shared(uintptr_t address)
{
	int file = open("source", O_RDWR | O_CREAT, 0600);
	void *shared;

	if (file < 0 || ftruncate(file, sizeof(struct shared)))
		err(1, "source");
	shared = mmap((void *)address, sizeof(struct shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | (address ? MAP_FIXED : 0), file, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	return shared;
}

#endif /* TESTS_CHANGING_H */
