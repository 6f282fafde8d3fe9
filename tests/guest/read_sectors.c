// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read a device sector by sector, past the page cache, where one bad sector
 * would take its whole page with it.
 *
 *   read_sectors DEVICE FIRST COUNT >sectors 2>failures
 *
 * Each sector that fails is left out, and its distance from FIRST is printed.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SECTOR 512

int main(int argc, char **argv)
{
	char *sector = aligned_alloc(SECTOR, SECTOR);
	int device;

	if (argc != 4)
		errx(2, "usage: read_sectors DEVICE FIRST COUNT");
	device = open(argv[1], O_RDONLY | O_DIRECT);
	if (device < 0)
		err(1, "%s", argv[1]);
	for (long i = 0; i < atol(argv[3]); i++) {
		if (pread(device, sector, SECTOR, (atol(argv[2]) + i) * SECTOR) == SECTOR)
			fwrite(sector, 1, SECTOR, stdout);
		else
			fprintf(stderr, "%ld\n", i);
	}
	return 0;
}
