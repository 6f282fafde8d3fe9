// SPDX-License-Identifier: GPL-2.0-or-later
/* Going into the background, once there is nothing left to ask or to refuse. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "serve.h"

/*
 * Locks on memory do not pass to a child, so this comes before any key.  The parent
 * ends once the child has written to the descriptor that it gets, or as the child does.
 */
int continue_in_child(void)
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

void leave_terminal(int ready)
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
