// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options to an unlocked volume. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli.h"

static struct failure failure;

/* A file that we open would take the place of a closed stream. */
void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			exit(STATUS_FAILED);
}

/*
 * Two writers would ruin a volume, and a reader beside a writer would show a mix of states.
 * mystrium-convert takes the same lock, to write.
 */
static void lock_device(const struct device *device, bool writable)
{
	struct flock whole = { .l_type = writable ? F_WRLCK : F_RDLCK };

	if (fcntl(device->fd, F_OFD_SETLK, &whole) && (errno == EAGAIN || errno == EACCES))
		errx(STATUS_FAILED,
		     "%s is open elsewhere, perhaps in mystrium-convert or mystrium-mount: end that first",
		     device->name);
}

void open_device(struct volume *volume, const struct options *options, bool writable)
{
	if (!device_from_path(&volume->device, options->spec.device, writable, &failure))
		errx(STATUS_FAILED, "%s", failure.message);
	lock_device(&volume->device, writable);
	/* Read as a plain volume, a LUKS one would give noise and no error. */
	if (options->spec.cipher && !options->spec.offset && starts_as_luks(&volume->device))
		errx(STATUS_FAILED, "%s has a LUKS header: leave out --cipher, or give --offset",
		     volume->device.name);
}

void unlock(struct volume *volume, const struct options *options, const struct unlock_hooks *hooks)
{
	/* Keep keys out of core dumps. */
	prctl(PR_SET_DUMPABLE, 0);
	if (!unlock_volume(volume, &options->spec, hooks, &failure))
		errx(failure.wrong_key ? STATUS_WRONG_KEY : STATUS_FAILED, "%s", failure.message);
}
