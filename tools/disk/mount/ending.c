// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Ending at a signal.  To a file system on the file, our end is a power cut, and a shutdown
 * signals every process before it unmounts anything.  So a file that can be written is served
 * until its last user, such as a loop device or fuse2fs, has closed it.
 */
#define FUSE_USE_VERSION 31

#include <err.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <signal.h>
#include <syslog.h>
#include <unistd.h>

#include "mount.h"

#define WAKE_SIGNAL		SIGUSR1
#define WAKE_MICROSECONDS	100000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t closed = PTHREAD_COND_INITIALIZER;
static unsigned long opens;
static bool is_ending, waits_for_users;

static sigset_t ending_signals;
static pthread_t main_thread, watcher;

bool count_open(void)
{
	bool is_allowed;

	pthread_mutex_lock(&lock);
	is_allowed = !is_ending;
	opens += is_allowed;
	pthread_mutex_unlock(&lock);
	return is_allowed;
}

void count_close(void)
{
	pthread_mutex_lock(&lock);
	opens--;
	pthread_cond_signal(&closed);
	pthread_mutex_unlock(&lock);
}

static bool is_open(void)
{
	bool result;

	pthread_mutex_lock(&lock);
	result = opens;
	pthread_mutex_unlock(&lock);
	return result;
}

static void await_last_close(void)
{
	if (is_open()) {
		escape_control_group();
		syslog(LOG_NOTICE, "the file is in use: ending once what is on it is unmounted");
	}
	pthread_mutex_lock(&lock);
	while (opens)
		pthread_cond_wait(&closed, &lock);
	is_ending = true;
	pthread_mutex_unlock(&lock);
}

static void *watch(void *session)
{
	int number;

	sigwait(&ending_signals, &number);
	if (waits_for_users)
		await_last_close();
	fuse_session_exit(session);
	/* libfuse's loop notices when its sleep is interrupted, but may not be asleep yet. */
	while (!pthread_kill(main_thread, WAKE_SIGNAL))
		usleep(WAKE_MICROSECONDS);
	return NULL;
}

static void wake(int number)
{
	(void)number;
}

void watch_signals(struct fuse_session *session, bool is_writable)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction action;

	sigemptyset(&ending_signals);
	/* What nohup has us ignore stays ignored. */
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&ending_signals, numbers[i]);
	pthread_sigmask(SIG_BLOCK, &ending_signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	sigaction(WAKE_SIGNAL, &(struct sigaction){ .sa_handler = wake }, NULL);

	waits_for_users = is_writable;
	main_thread = pthread_self();
	errno = pthread_create(&watcher, NULL, watch, session);
	if (errno)
		err(STATUS_FAILED, "cannot start a thread");
}

void stop_watching_signals(void)
{
	pthread_cancel(watcher);
	pthread_join(watcher, NULL);
}
