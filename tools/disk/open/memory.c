// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Why the server does not deadlock when memory runs out.
 *
 * Its own pages are locked, but the kernel takes new ones for each reply that it sends.  Once
 * free memory is at the minimum watermark, an ordinary task must first reclaim some.  If all
 * that is left is dirty or anonymous, that needs a write, which needs our reply.  So:
 *
 *  - As an I/O flusher, the server never waits in reclaim for a write of its own.
 *  - As a real-time task, it may go a quarter or a half below the watermark.
 *  - The watermark is raised, and the sockets are kept small, so that this share is many
 *    times what can be in flight.
 *  - Others can reach into that reserve too.  If the workers starve all the same, the OOM
 *    killer is called, which no allocation of an I/O flusher would ever do.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "open.h"

#define SOCKET_BUFFER_SIZE	(128 << 10)	/* which the kernel doubles */
#define MIN_FREE_KIB		16384		/* as Raspberry Pi OS has it */
#define MIN_FREE_SHARE		16		/* of all memory, at most */
#define STARVING_SECONDS	10

static int sysrq = -1;

void limit_socket(int socket)
{
	const int size = SOCKET_BUFFER_SIZE;

	if (setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)))
		err(STATUS_FAILED, "cannot set the size of a socket's buffer");
}

static void warn_of_memory(const char *what)
{
	warn("cannot set %s, so a lack of memory may stop this disk", what);
}

static void set_number(const char *path, long number)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);

	if (dprintf(file, "%ld", number) < 0)
		warn_of_memory(path);
	close(file);
}

static void raise_watermark(void)
{
	static const char path[] = "/proc/sys/vm/min_free_kbytes";
	long all_kib = sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) >> 10);
	long wanted = min_t(long, MIN_FREE_KIB, all_kib / MIN_FREE_SHARE);
	int file = open(path, O_RDONLY | O_CLOEXEC);
	char present[32] = "";

	if (read(file, present, sizeof(present) - 1) < 0 || atol(present) < wanted)
		set_number(path, wanted);
	close(file);
}

static void set_real_time_priority(int priority)
{
	const struct sched_param parameters = { .sched_priority = priority };

	if (sched_setscheduler(0, SCHED_RR, &parameters))
		warn_of_memory("a real-time priority");
}

/* Threads that start later inherit all of this. */
void secure_memory(void)
{
	if (mlockall(MCL_CURRENT | MCL_FUTURE))
		err(STATUS_FAILED, "cannot lock the key and the program in memory");
	set_number("/proc/self/oom_score_adj", -1000);
	set_real_time_priority(1);
	raise_watermark();
	sysrq = open("/proc/sysrq-trigger", O_WRONLY | O_CLOEXEC);
}

static u64 nanoseconds_worked(const struct server *server)
{
	struct timespec time;
	clockid_t clock;
	u64 sum = 0;

	for (int i = 0; i < WORKERS; i++)
		if (!pthread_getcpuclockid(server->workers[i], &clock) && !clock_gettime(clock, &time))
			sum += time.tv_sec * 1000000000ULL + time.tv_nsec;
	return sum;
}

static bool ends_within_a_second(pthread_t worker)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec++;
	return !pthread_clockjoin_np(worker, NULL, CLOCK_MONOTONIC, &deadline);
}

static void call_oom_killer(const struct server *server)
{
	static const char warning[] = "<2>mystrium-open: no memory is left to reach the disk with\n";

	(void)!write(server->log, warning, strlen(warning));
	(void)!write(sysrq, "f", 1);
}

/*
 * A worker that waits for a direct read or write uses no CPU.  One that goes round in the
 * allocator does, but so may one that flushes or discards.
 */
void watch_workers(struct server *server)
{
	unsigned long progress = 0;
	int starved_seconds = 0;
	u64 worked = 0;

	set_real_time_priority(2);
	while (!ends_within_a_second(server->workers[0])) {
		unsigned long new_progress = __atomic_load_n(&server->progress, __ATOMIC_RELAXED);
		u64 new_worked = nanoseconds_worked(server);

		if (new_progress != progress || new_worked == worked ||
		    __atomic_load_n(&server->long_calls, __ATOMIC_RELAXED))
			starved_seconds = 0;
		else if (++starved_seconds % STARVING_SECONDS == 0)
			call_oom_killer(server);
		progress = new_progress;
		worked = new_worked;
	}
	for (int i = 1; i < WORKERS; i++)
		pthread_join(server->workers[i], NULL);
}
