// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server's half of the NBD protocol's transmission phase.  Workers take turns to receive a
 * request and to send a reply, and do the rest at once.  The kernel sends whole sectors only,
 * so as under dm-crypt they need no lock on the data.
 *
 * checkpatch-ignore: USE_NEGATIVE_ERRNO (the protocol's error numbers are positive)
 */
#include <endian.h>
#include <err.h>
#include <inttypes.h>
#include <linux/nbd.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "open.h"

#define STACK_SIZE	(128 << 10)
#define COMMAND_MASK	0xffff

/* The kernel sends a page at a time, and each would wake us.  So let some gather. */
#define GATHER_BYTES		(32 << 10)
#define GATHER_MICROSECONDS	100

struct worker {
	struct server *server;
	u8 before_reply[MAX_SECTOR_SIZE - sizeof(struct server *) - sizeof(struct nbd_reply)];
	struct nbd_reply reply;	/* so that one call sends it with the data */
	u8 data[CHUNK];
} __aligned(MAX_SECTOR_SIZE);

static pthread_mutex_t receiving = PTHREAD_MUTEX_INITIALIZER, sending = PTHREAD_MUTEX_INITIALIZER;

static bool transfer(struct server *server, void *buffer, size_t len, bool is_sent)
{
	for (ssize_t n; len; buffer += n, len -= n) {
		n = is_sent ? send(server->socket, buffer, len, MSG_NOSIGNAL) :
			      recv(server->socket, buffer, len, 0);
		if (n < 0 && errno == EINTR)
			n = 0;
		else if (n <= 0)
			return false;
		if (!is_sent && len - n > GATHER_BYTES)
			usleep(GATHER_MICROSECONDS);
	}
	__atomic_add_fetch(&server->progress, 1, __ATOMIC_RELAXED);
	return true;
}

/* Returns the protocol's number for errno, which for these two is Linux's. */
static int report(const struct server *server, const char *action, u64 position)
{
	int error = errno;
	char line[256];
	int len = snprintf(line, sizeof(line), "<3>mystrium-open: %.100s: %s at byte %" PRIu64 ": %s\n",
			   server->volume->device.name, action, position, explain_read_error(error));

	(void)!write(server->log, line, min_t(size_t, len, sizeof(line) - 1));
	return error == ENOSPC ? ENOSPC : EIO;
}

/* From here on, positions are those of the NBD device. */

static int read_chunk(struct worker *worker, size_t len, u64 position)
{
	const struct server *server = worker->server;
	u64 start = position < MARGIN ? MARGIN : position;
	u64 end = min_t(u64, position + len, MARGIN + server->size);

	if (start != position || end != position + len)
		memset(worker->data, 0, len);
	if (start < end &&
	    volume_read(server->volume, worker->data + (start - position), end - start, start - MARGIN))
		return report(server, "cannot read", start - MARGIN);
	return 0;
}

static bool may_change(const struct server *server, u64 len, u64 position)
{
	return server->writable && position >= MARGIN && position - MARGIN <= server->size &&
	       len <= server->size - (position - MARGIN) &&
	       !((position | len) % server->block_size);
}

static int write_chunk(struct worker *worker, size_t len, u64 position)
{
	const struct server *server = worker->server;

	if (!may_change(server, len, position))
		return EPERM;
	if (volume_write_sectors(server->volume, worker->data, len, position - MARGIN))
		return report(server, "cannot write", position - MARGIN);
	return 0;
}

static int discard_range(const struct server *server, u64 len, u64 position)
{
	const struct volume *volume = server->volume;

	if (!server->allows_discards || !may_change(server, len, position))
		return EPERM;
	if (discard_at(volume->device.fd, len, volume->offset + position - MARGIN))
		return report(server, "cannot discard", position - MARGIN);
	return 0;
}

static int flush_disk(const struct server *server)
{
	return server->writable && fdatasync(server->volume->device.fd) ?
	       report(server, "cannot flush", 0) : 0;
}

/* Discard, flush or both.  Those can keep a slow disk busy for minutes. */
static int serve_long_call(struct server *server, int command, bool is_synced, u64 len, u64 position)
{
	int error = 0;

	__atomic_add_fetch(&server->long_calls, 1, __ATOMIC_RELAXED);
	if (command == NBD_CMD_TRIM)
		error = discard_range(server, len, position);
	if (!error && is_synced)
		error = flush_disk(server);
	__atomic_sub_fetch(&server->long_calls, 1, __ATOMIC_RELAXED);
	return error;
}

/* With @len bytes of data from @position on, of which the worker has the first chunk */
static bool send_reply(struct worker *worker, int error, size_t len, u64 position)
{
	size_t n = error ? 0 : min_t(size_t, len, CHUNK);
	bool is_sound;

	worker->reply.magic = htobe32(NBD_REPLY_MAGIC);
	worker->reply.error = htobe32(error);
	pthread_mutex_lock(&sending);
	is_sound = transfer(worker->server, &worker->reply, sizeof(worker->reply) + n, true);
	for (size_t done = n; is_sound && !error && done < len; done += n) {
		n = min_t(size_t, len - done, CHUNK);
		is_sound = !read_chunk(worker, n, position + done) &&
			   transfer(worker->server, worker->data, n, true);
	}
	/* No other reply may follow half of one. */
	if (!is_sound)
		shutdown(worker->server->socket, SHUT_RDWR);
	pthread_mutex_unlock(&sending);
	return is_sound;
}

/* A reply cannot take back its success, so the later chunks of a long read are tried first. */
static bool serve_read(struct worker *worker, size_t len, u64 position)
{
	int error = 0;

	for (size_t at = round_up(len, CHUNK); at && !error; at -= CHUNK)
		error = read_chunk(worker, min_t(size_t, len, at) - (at - CHUNK), position + at - CHUNK);
	return send_reply(worker, error, len, position);
}

/* Receive a write's data, and write all but its last chunk.  @len and @position move to that. */
static bool receive_write(struct worker *worker, size_t *len, u64 *position, int *error)
{
	for (; *len > CHUNK; *len -= CHUNK, *position += CHUNK) {
		if (!transfer(worker->server, worker->data, CHUNK, false))
			return false;
		*error = *error ?: write_chunk(worker, CHUNK, *position);
	}
	return transfer(worker->server, worker->data, *len, false);
}

/* Returns false once the connection has ended. */
static bool serve_request(struct worker *worker)
{
	struct server *server = worker->server;
	struct nbd_request request = {};
	int error = 0, command;
	bool is_sound, is_synced;
	u64 position;
	size_t len;

	pthread_mutex_lock(&receiving);
	is_sound = transfer(server, &request, sizeof(request), false) &&
		   be32toh(request.magic) == NBD_REQUEST_MAGIC;
	command = be32toh(request.type) & COMMAND_MASK;
	position = be64toh(request.from);
	len = be32toh(request.len);
	if (is_sound && command == NBD_CMD_WRITE)
		is_sound = receive_write(worker, &len, &position, &error);
	if (!is_sound || command == NBD_CMD_DISC)
		shutdown(server->socket, SHUT_RDWR);
	pthread_mutex_unlock(&receiving);
	if (!is_sound || command == NBD_CMD_DISC)
		return false;

	memcpy(worker->reply.handle, request.handle, sizeof(request.handle));
	if (command == NBD_CMD_READ)
		return serve_read(worker, len, position);
	if (command == NBD_CMD_WRITE)
		error = error ?: write_chunk(worker, len, position);
	else if (command != NBD_CMD_TRIM && command != NBD_CMD_FLUSH)
		error = EINVAL;
	is_synced = command == NBD_CMD_FLUSH || be32toh(request.type) & NBD_CMD_FLAG_FUA;
	if (!error && (is_synced || command == NBD_CMD_TRIM))
		error = serve_long_call(server, command, is_synced, len, position);
	return send_reply(worker, error, 0, 0);
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	while (serve_request(worker))
		;
	memzero_explicit(worker->data, sizeof(worker->data));
	return NULL;
}

void start_workers(struct server *server)
{
	static struct worker workers[WORKERS];
	pthread_attr_t attributes;

	_Static_assert(offsetof(struct worker, data) == MAX_SECTOR_SIZE, "for direct access");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (int i = 0; i < WORKERS; i++) {
		workers[i].server = server;
		errno = pthread_create(&server->workers[i], &attributes, work, &workers[i]);
		if (errno)
			err(STATUS_FAILED, "cannot start a thread");
	}
	pthread_attr_destroy(&attributes);
}
