// SPDX-License-Identifier: GPL-2.0-only
/*
 * Write and sync a file every second, until killed.
 * tests/system/test_standby.py reads them.
 *
 *   probe_disk DIRECTORY >log
 *
 * The file N has 4096 times the number N.  Once it must last, the log gets
 * "synced N MILLISECONDS", with the time since the last such line.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
	int directory = argc == 2 ? open(argv[1], O_RDONLY | O_DIRECTORY) : -1;
	static unsigned int words[4096];
	long before = milliseconds();

	/* Only the disk is to be waited for. */
	if (directory < 0 || mlockall(MCL_CURRENT))
		err(2, "usage: probe_disk DIRECTORY");
	for (unsigned int number = 0;; number++, sleep(1)) {
		char text[64];
		int file, len;

		for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
			words[i] = number;
		sprintf(text, "%u", number);
		file = openat(directory, text, O_WRONLY | O_CREAT | O_TRUNC, 0644);
		if (write(file, words, sizeof(words)) != sizeof(words) || fsync(file) ||
		    fsync(directory) || close(file))
			err(1, "%s", text);
		len = sprintf(text, "synced %u %ld\n", number, milliseconds() - before);
		before = milliseconds();
		if (write(STDOUT_FILENO, text, len) != len)
			err(1, "the log");
	}
}
