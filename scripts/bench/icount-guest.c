// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times passes over some data, in a guest whose nanosecond is one instruction.
 *
 *   icount-guest dm-crypt DEVICE
 *   icount-guest AF_ALG ALGORITHM KEY_SIZE IV_SIZE MESSAGE_SIZE
 *
 * It prints /proc/crypto as it is while the cipher is in use, and then
 * "pass DIRECTION BYTES NANOSECONDS IDLE_NANOSECONDS" for each pass.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/if_alg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define PASSES		5
#define PASS_SIZE	(2560 * 1024)
#define DISK_IO_SIZE	(256 * 1024)
#define MAX_IV_SIZE	32
#define NAP_NS		100000000

struct channel {
	void (*request)(const struct channel *channel, bool encrypt, off_t offset);
	int fd;
	size_t request_size, iv_size;
};

/* Aligned for O_DIRECT, and so that a 4096-byte message lies in one page like a sector. */
static _Alignas(4096) uint8_t buffer[PASS_SIZE];

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void must_move(const struct channel *channel, ssize_t moved, const char *what)
{
	if ((size_t)must(moved, what) != channel->request_size)
		errx(1, "%s: only %zd bytes", what, moved);
}

static FILE *must_open(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	return file;
}

static void disk_request(const struct channel *disk, bool encrypt, off_t offset)
{
	if (encrypt)
		must_move(disk, pwrite(disk->fd, buffer, disk->request_size, offset), "write");
	else
		must_move(disk, pread(disk->fd, buffer, disk->request_size, offset), "read");
}

static struct channel open_disk(const char *path)
{
	return (struct channel){
		.request = disk_request,
		.fd = must(open(path, O_RDWR | O_DIRECT), path),
		.request_size = DISK_IO_SIZE,
	};
}

static void skcipher_request(const struct channel *cipher, bool encrypt, off_t offset)
{
	uint32_t operation = encrypt ? ALG_OP_ENCRYPT : ALG_OP_DECRYPT;
	size_t iv_length = sizeof(struct af_alg_iv) + cipher->iv_size;
	struct iovec data = { buffer + offset, cipher->request_size };
	union {
		struct cmsghdr aligned;
		char bytes[CMSG_SPACE(sizeof(operation)) +
			   CMSG_SPACE(sizeof(struct af_alg_iv) + MAX_IV_SIZE)];
	} control = {};
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_SPACE(sizeof(operation)) + CMSG_SPACE(iv_length),
	};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(operation)), SOL_ALG, ALG_SET_OP };
	memcpy(CMSG_DATA(header), &operation, sizeof(operation));
	header = CMSG_NXTHDR(&message, header);
	*header = (struct cmsghdr){ CMSG_LEN(iv_length), SOL_ALG, ALG_SET_IV };
	((struct af_alg_iv *)CMSG_DATA(header))->ivlen = cipher->iv_size;

	must_move(cipher, sendmsg(cipher->fd, &message, 0), "sendmsg");
	must_move(cipher, read(cipher->fd, data.iov_base, data.iov_len), "read");
}

static struct channel open_skcipher(const char *name, size_t key_size, size_t iv_size,
				    size_t message_size)
{
	struct sockaddr_alg address = { .salg_family = AF_ALG, .salg_type = "skcipher" };
	int tfm = must(socket(AF_ALG, SOCK_SEQPACKET, 0), "socket");
	int fd, room = 2 * PASS_SIZE;

	if (iv_size > MAX_IV_SIZE || !message_size || PASS_SIZE % message_size)
		errx(2, "the IV is too long, or the message size does not divide %d", PASS_SIZE);

	snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s", name);
	must(bind(tfm, (struct sockaddr *)&address, sizeof(address)), name);
	must(setsockopt(tfm, SOL_ALG, ALG_SET_KEY, buffer, key_size), "setkey");
	fd = must(accept(tfm, NULL, NULL), "accept");

	/* With room for all of it, a message is one request. */
	must(setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)), "sndbuf");
	must(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), "rcvbuf");
	return (struct channel){ skcipher_request, fd, message_size, iv_size };
}

static long long now(void)
{
	struct timespec time;

	must(clock_gettime(CLOCK_MONOTONIC_RAW, &time), "clock_gettime");
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* The clock also runs while the CPU idles.  /proc/stat would round that time to 10 ms. */
static long long idle_time(void)
{
	FILE *timers = must_open("/proc/timer_list");
	long long idle = 0;
	char line[256];

	/* There are two sums: idle_sleeptime and iowait_sleeptime. */
	while (fgets(line, sizeof(line), timers))
		if (strstr(line, "_sleeptime"))
			idle += atoll(strchr(line, ':') + 1);
	fclose(timers);
	return idle;
}

/* Work left over from booting would be counted too.  This also shows that idle_time() works. */
static void wait_until_quiet(void)
{
	for (int tries = 0; tries < 100; tries++) {
		long long idle = idle_time();

		usleep(NAP_NS / 1000);
		if (idle_time() - idle > NAP_NS / 100 * 99)
			return;
	}
	errx(1, "the guest never went idle");
}

static void run_pass(const struct channel *channel, bool encrypt)
{
	for (off_t offset = 0; offset < PASS_SIZE; offset += channel->request_size)
		channel->request(channel, encrypt, offset);
}

static void time_passes(const struct channel *channel, bool encrypt)
{
	/* The first one faults the buffer in and allocates the RAM disk's pages. */
	run_pass(channel, encrypt);

	for (int i = 0; i < PASSES; i++) {
		long long idle = idle_time(), start = now(), elapsed;

		run_pass(channel, encrypt);
		elapsed = now() - start;
		printf("pass %s %d %lld %lld\n", encrypt ? "encrypt" : "decrypt", PASS_SIZE,
		       elapsed, idle_time() - idle);
	}
}

static void print_algorithms(void)
{
	FILE *algorithms = must_open("/proc/crypto");
	char line[256];

	while (fgets(line, sizeof(line), algorithms))
		fputs(line, stdout);
	fclose(algorithms);
}

int main(int argc, char **argv)
{
	struct channel channel;

	if (argc == 3 && !strcmp(argv[1], "dm-crypt"))
		channel = open_disk(argv[2]);
	else if (argc == 6 && !strcmp(argv[1], "AF_ALG"))
		channel = open_skcipher(argv[2], atoi(argv[3]), atoi(argv[4]), atoi(argv[5]));
	else
		errx(2, "bad arguments");

	wait_until_quiet();
	print_algorithms();
	time_passes(&channel, true);
	time_passes(&channel, false);
	return 0;
}
