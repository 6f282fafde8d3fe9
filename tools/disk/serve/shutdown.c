// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * systemd follows an unheeded SIGTERM with SIGKILL twice: when it stops the session or service
 * that started us, which it does before it unmounts local file systems, and in its final
 * killing of all processes, before it unmounts what is left.
 */
#include <fcntl.h>
#include <unistd.h>

#include "serve.h"

/*
 * The final killing spares root's processes whose argv[0] starts with '@'.  systemd means that
 * for daemons of the initramfs, since any other would keep its file systems busy for good.
 * We do not: what follows takes away the file or the mapping that we serve, and that ends us.
 */
void escape_final_kill(char *argv0)
{
	if (getuid() || !*argv0)
		return;
	/* Messages start with this name, which points into argv[0]. */
	program_invocation_short_name = strdup(program_invocation_short_name) ?: "mystrium";
	*argv0 = '@';
}

/* The top control group belongs to no unit that is ever stopped.  Only root may move there. */
void escape_control_group(void)
{
	static const char *const tops[] = {
		"/sys/fs/cgroup/cgroup.procs",
		/* Beside cgroup v1, systemd tracks processes in these. */
		"/sys/fs/cgroup/unified/cgroup.procs",
		"/sys/fs/cgroup/systemd/cgroup.procs",
	};

	for (size_t i = 0; i < ARRAY_SIZE(tops); i++) {
		int fd = open(tops[i], O_WRONLY | O_CLOEXEC);

		if (fd < 0)
			continue;
		dprintf(fd, "%d\n", getpid());
		close(fd);
	}
}
