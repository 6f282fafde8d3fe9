// SPDX-License-Identifier: GPL-2.0-or-later
/* mystrium-mount: show a volume's plaintext as one file, decrypted as it is read. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>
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

static struct volume volume;
static char *made_file;

static void clean_up(void)
{
	volume_wipe_key(&volume);
	if (made_file)
		unlink(made_file);
}

static bool get_secret(const void *spec, size_t len, struct secret *secret, struct failure *failure)
{
	(void)failure;
	*secret = ask_secret(spec, len);
	return true;
}

/*
 * Locks on memory do not pass to a child, so this comes before any key.  The parent
 * ends once the child has written to the descriptor that it gets, or as the child does.
 */
static int continue_in_child(void)
{
	int ready[2], status;
	pid_t child;

	if (pipe2(ready, O_CLOEXEC))
		err(STATUS_FAILED, "cannot make a pipe");
	child = fork();
	if (child < 0)
		err(STATUS_FAILED, "cannot fork");
	close(ready[!!child]);
	if (!child)
		return ready[1];
	if (read(ready[0], &status, 1) == 1)
		exit(0);
	exit(waitpid(child, &status, 0) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) :
								    STATUS_FAILED);
}

static void leave_terminal(int ready)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (chdir("/") || write(ready, "", 1) != 1)
		syslog(LOG_WARNING, "cannot detach: %m");
	close(ready);
	close(null);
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

/* Only a volume's own header vouches for the key and the layout. */
static void check_writing(const struct options *options, const struct findings *findings)
{
	if (has_tags(&volume))
		errx(STATUS_FAILED,
		     "--write does not work on a volume with integrity tags. Leave it out to read %s",
		     volume.device.name);
	if (volume.is_reencrypting)
		errx(STATUS_FAILED,
		     "--write does not work on a volume in mid-reencryption. Leave it out to read %s, or first finish with what began that, mystrium-convert or cryptsetup reencrypt; if the disk is failing, do so on a copy (ddrescue)",
		     volume.device.name);
	if ((options->spec.cipher || options->spec.header) && !options->accept_noise &&
	    (volume.is_disputed || findings->warning <= WARNING_PERIODIC_NOISE))
		errx(STATUS_FAILED,
		     "writing could destroy the data on %s, since the key or an option may be wrong: look at it without --write first (--accept-noise goes on)",
		     volume.device.name);
}

int main(int argc, char **argv)
{
	struct options options;
	const struct unlock_hooks hooks = { get_secret, &options.spec, warnx };
	struct plain_file file = { .volume = &volume };
	struct fuse_session *session;
	struct findings findings;
	char *path;
	int ready;

	parse_options(&options, &command, argc, argv);
	fill_standard_streams();
	ready = options.flags[FOREGROUND] ? -1 : continue_in_child();
	atexit(clean_up);

	path = choose_path(options.output);
	file.writable = options.flags[WRITE];
	open_device(&volume, &options, file.writable);
	if (file.writable)
		claim_image(&volume.device);
	unlock(&volume, &options, &hooks);
	findings = examine(&volume, &options);
	if (file.writable)
		check_writing(&options, &findings);
	file.size = findings.size;

	/* Under a loop device we are part of the way to free memory, and must not wait for that. */
	prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);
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
