// SPDX-License-Identifier: GPL-2.0-or-later
/* mystrium-mount: show a volume's plaintext as one file, decrypted as it is read. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <syslog.h>
#include <unistd.h>

#include "mount.h"

#define NAME_IN_FOLDER "plain.img"

enum { WRITE, FOREGROUND };

static const struct command command = {
	.introduction =
	"Usage: mystrium-mount [OPTION]... DEVICE PATH\n"
	"Show the plaintext of the volume on DEVICE, a disk or an image, as the file PATH.\n"
	"That takes FUSE, but no module of ours and no free space.\n",
	.conclusion = "Exit status: 0 done, 1 failed, 2 wrong passphrase or key.\n",
	.output_name = "PATH",
	.flags = {
		[WRITE] = { "write", "let PATH be written, and so DEVICE" },
		[FOREGROUND] = { "foreground", "stay until PATH is unmounted" },
	},
};

static const struct write_options write_options = { "--write", "Leave it out", "without --write" };

static struct volume volume;
static char *made_file;

static void clean_up(void)
{
	volume_wipe_key(&volume);
	if (made_file)
		unlink(made_file);
}

/* The file to mount on.  One with content would be hidden, and could be an input. */
static char *choose_path(const char *given)
{
	struct statfs file_system;
	struct stat status;
	char *path;

	if (asprintf(&path, !stat(given, &status) && S_ISDIR(status.st_mode) ?
		     "%s/" NAME_IN_FOLDER : "%s", given) < 0)
		errx(STATUS_FAILED, "out of memory");
	/* stat() would be answered from the kernel's cache. */
	if (statfs(path, &file_system) && errno == ENOTCONN)
		errx(STATUS_FAILED, "%s is left from a run that was killed: unmount it", path);
	if (!stat(path, &status)) {
		if (!S_ISREG(status.st_mode) || status.st_size)
			errx(STATUS_FAILED, "%s exists, and is not an empty file: give a new name", path);
	} else if (errno != ENOENT) {
		err(STATUS_FAILED, "%s", path);
	}
	return path;
}

/* Returns its absolute name. */
static char *make_file(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	char *absolute = fd >= 0 || errno == EEXIST ? realpath(path, NULL) : NULL;

	if (!absolute)
		err(STATUS_FAILED, "%s", path);
	if (fd >= 0) {
		made_file = absolute;
		close(fd);
	}
	return absolute;
}

int main(int argc, char **argv)
{
	struct options options;
	struct plain_file file = { .volume = &volume };
	struct fuse_session *session;
	char *path;
	int ready;

	parse_options(&options, &command, argc, argv);
	fill_standard_streams();
	ready = options.flags[FOREGROUND] ? -1 : continue_in_child();
	atexit(clean_up);

	path = choose_path(options.output);
	file.writable = options.flags[WRITE];
	file.size = start_serving(&volume, &options, file.writable ? &write_options : NULL);

	openlog("mystrium-mount", LOG_PERROR, LOG_USER);
	path = make_file(path);
	session = mount_file(&file, path);
	if (file.writable)
		escape_final_kill(argv[0]);
	advise(&file, path);
	if (ready >= 0)
		leave_terminal(ready);
	if (serve(session) && !(file.writable && fdatasync(volume.device.fd)))
		return 0;
	syslog(LOG_ERR, "%s: ended with an error: %m", volume.device.name);
	return STATUS_FAILED;
}
