// SPDX-License-Identifier: GPL-2.0-or-later
/* Most programs that use an image take no lock, so ours would not keep them apart from us. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "serve.h"

/* Only the one user of a file gets a write lease.  A loop device counts as a user. */
static void refuse_other_users(const struct device *device)
{
	/* It would come if somebody opened the file during our moment with the lease. */
	signal(SIGIO, SIG_IGN);
	if (!fcntl(device->fd, F_SETLEASE, F_WRLCK))
		fcntl(device->fd, F_SETLEASE, F_UNLCK);
	else if (errno == EAGAIN)
		errx(STATUS_FAILED, "%s is open elsewhere: see losetup -a, and fuser", device->name);
	else
		warn("cannot tell if %s is open elsewhere", device->name);
}

/* device_from_path() has already claimed a disk that is to be written. */
void claim_image(const struct device *device)
{
	struct stat status;

	if (!fstat(device->fd, &status) && S_ISREG(status.st_mode))
		refuse_other_users(device);
}
