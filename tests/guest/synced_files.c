// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fill a directory with files until something fails.  synced_files.py is the
 * other end.
 *
 *   synced_files DIRECTORY <source >log
 *
 * The file WRITER.NUMBER.OFFSET.LENGTH gets that part of the source.  The log
 * has "begun NAME" before it is created, and "synced NAME" once it must last.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_LENGTH	(128 * 1024)
#define MAX_PIECE	(16 * 1024)

static char source[2 * MAX_LENGTH];

/* Each piece goes to the disk at once, so that the disk is always at work. */
static int write_file(int directory, const char *name, const char *data, long left)
{
	int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL, 0644);

	if (file < 0)
		return -1;
	while (left) {
		long piece = 1 + random() % MAX_PIECE;

		piece = write(file, data, piece < left ? piece : left);
		if (piece < 0 || sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE))
			return -1;
		data += piece;
		left -= piece;
	}
	return fsync(file) || close(file) || fsync(directory);
}

int main(int argc, char **argv)
{
	int directory, writer;
	char name[64];

	if (argc != 2)
		errx(2, "usage: synced_files DIRECTORY <source >log");
	if (!fread(source, sizeof(source), 1, stdin))
		errx(2, "the source is too short");
	directory = open(argv[1], O_RDONLY | O_DIRECTORY);
	if (directory < 0)
		err(1, "%s", argv[1]);

	/* One writer's fsync commits the other's unfinished file to the journal. */
	writer = fork();
	if (writer < 0)
		err(1, "fork");
	srandom(getpid() + getppid());
	for (int number = 0;; number++) {
		long offset = random() % MAX_LENGTH, length = 1 + random() % MAX_LENGTH;

		sprintf(name, "%d.%d.%ld.%ld", !writer, number, offset, length);
		dprintf(STDOUT_FILENO, "begun %s\n", name);
		if (write_file(directory, name, source + offset, length))
			break;
		dprintf(STDOUT_FILENO, "synced %s\n", name);
	}
	warn("%s", name);
	wait(NULL);
	return 1;
}
