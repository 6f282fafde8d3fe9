// SPDX-License-Identifier: GPL-2.0-or-later
/* The name in /dev/mapper, and the record that tells other tools what lies behind it. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "open.h"

/* A file for each mapping, in the form of `cryptsetup status`.  /run outlasts the initramfs. */
#define RECORDS		"/run/mystrium-standby"

/* Initramfs builders, systemd and `cryptsetup close` know an encrypted volume by "CRYPT-". */
#define UUID_PREFIX	"CRYPT-STANDBY-"
#define MAX_NAME_LEN	(128 - strlen(UUID_PREFIX))

static const char *recorded_name;
static int records = -1;

/* Returns whether it succeeded. */
static bool run_program(const char *const *words)
{
	posix_spawnattr_t attributes;
	sigset_t none;
	int status;
	pid_t child;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawnp(&child, words[0], NULL, &attributes, (char **)words, environ);
	posix_spawnattr_destroy(&attributes);
	if (errno)
		warn("cannot run %s", words[0]);
	return !errno && waitpid(child, &status, 0) == child && !status;
}

void check_mapping_name(const char *name)
{
	char path[PATH_MAX];

	if (!*name || strchr(name, '/') || strlen(name) > MAX_NAME_LEN)
		errx(STATUS_FAILED, "'%s' cannot be a name in /dev/mapper: give a short one, without /",
		     name);
	snprintf(path, sizeof(path), "/dev/mapper/%s", name);
	if (!access(path, F_OK))
		errx(STATUS_FAILED, "%s exists: give another name, or close it with cryptsetup close",
		     path);
}

/* connect_nbd() reports a failure.  The driver would otherwise make sixteen idle devices. */
void load_nbd_driver(void)
{
	if (access("/sys/module/nbd", F_OK))
		run_program((const char *[]){ "modprobe", "-q", "nbd", "nbds_max=0", NULL });
}

static void record(const struct server *server, const char *name)
{
	const struct volume *volume = server->volume;
	char *device = realpath(volume->device.name, NULL);
	int file;

	mkdir(RECORDS, 0755);
	records = open(RECORDS, O_PATH | O_DIRECTORY | O_CLOEXEC);
	file = openat(records, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (file < 0 || dprintf(file, "  cipher: %s\n  device: %s\n  sector size: %u\n",
				volume->cipher_name, device ?: "", volume->format.sector_size) < 0)
		warn("cannot tell mystrium status of %s, in " RECORDS, name);
	recorded_name = name;
	close(file);
	free(device);
}

void create_mapping(const struct server *server, const char *name, int nbd)
{
	char uuid[256], table[128];
	struct stat status;

	if (fstat(nbd, &status))
		err(STATUS_FAILED, "the NBD device");
	snprintf(uuid, sizeof(uuid), UUID_PREFIX "%s", name);
	snprintf(table, sizeof(table), "0 %" PRIu64 " linear %u:%u %u", server->size / UNIT,
		 major(status.st_rdev), minor(status.st_rdev), MARGIN / UNIT);
	if (!run_program((const char *[]){ "dmsetup", "create", server->writable ? "-u" : "-ru", uuid,
					   "--table", table, "--", name, NULL }))
		errx(STATUS_FAILED, "cannot make /dev/mapper/%s", name);
	record(server, name);
}

void forget_mapping(void)
{
	if (recorded_name)
		unlinkat(records, recorded_name, 0);
}
