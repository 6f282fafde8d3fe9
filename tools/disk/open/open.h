/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * mystrium-open serves a volume as a block device, with no module of ours:
 *
 *	/dev/mapper/NAME -> dm-linear -> /dev/nbdN -> a socket pair -> server.c -> the disk
 *
 * Once it serves, it is the way to the disk for everything else, swap included.  So from
 * then on it opens no file, allocates nothing and waits for no other process.
 */
#ifndef OPEN_H
#define OPEN_H

#include <pthread.h>

#include "../serve/serve.h"

/*
 * The NBD device has this much of zeros at each end, which the mapping leaves out.  Otherwise
 * udev, LVM and md would find each signature twice, and could use the NBD device instead.
 */
#define MARGIN		(1 << 20)

#define WORKERS		4

/* What a worker holds.  The kernel asks for no more, unless somebody raises max_sectors_kb. */
#define CHUNK		(256 << 10)

struct server {
	const struct volume *volume;
	u64 size;		/* without the margins */
	unsigned int block_size;
	bool writable, allows_discards;
	int socket;		/* our end */
	int log;		/* the kernel's, since syslog could be waiting for this disk */
	pthread_t workers[WORKERS];
	/* Any thread may read these, atomically. */
	unsigned long progress;	/* changes whenever a worker gets on */
	int long_calls;		/* the flushes and discards under way */
};

/* server.c: start the workers.  They end when the kernel disconnects. */
void start_workers(struct server *server);

/* nbd.c: give the kernel its end of the socket.  The device lasts while anything has it open. */
int connect_nbd(const struct server *server, int socket);

/* mapping.c */
void check_mapping_name(const char *name);
void load_nbd_driver(void);
void create_mapping(const struct server *server, const char *name, int nbd);
void forget_mapping(void);

/* memory.c */
void limit_socket(int socket);
void secure_memory(void);

/* Until the workers end, rescue any that can get no memory. */
void watch_workers(struct server *server);

#endif /* OPEN_H */
