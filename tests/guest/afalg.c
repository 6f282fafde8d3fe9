// SPDX-License-Identifier: GPL-2.0-only
/*
 * One AF_ALG skcipher request, with scatterlists of a chosen shape.
 *
 *   afalg [-dfim] NAME KEY IV SOURCE [DESTINATION] <input >output
 *
 * KEY and IV are hexadecimal. SOURCE and DESTINATION are lists of LENGTH@OFFSET;
 * each piece lies in pages of its own, that far into the first. The source is
 * spliced, so the cipher sees these very pages. The destination is written out
 * even if the request fails.
 *
 *   -d  decrypt
 *   -f  print each piece's first page frame number on standard error
 *   -i  in place, without DESTINATION
 *   -m  tell the kernel that more input follows
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/if_alg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE		4096
#define MAX_PIECES	32
#define MAX_BYTES	256	/* in a key or an IV */
#define FILL		0xa5

struct shape {
	struct iovec pieces[MAX_PIECES];
	int count;
	size_t length;
};

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static size_t parse_hex(uint8_t *bytes, const char *hex)
{
	size_t length = strlen(hex) / 2;

	for (size_t i = 0; i < length; i++)
		if (i == MAX_BYTES || sscanf(hex + 2 * i, "%2hhx", &bytes[i]) != 1)
			errx(2, "bad hexadecimal: %s", hex);
	return length;
}

static size_t mapping_size(size_t offset, size_t length)
{
	return (offset + length) / PAGE * PAGE + PAGE;
}

static void map_shape(struct shape *shape, char *text)
{
	for (char *piece = strtok(text, ","); piece; piece = strtok(NULL, ",")) {
		size_t length, offset;
		uint8_t *pages;

		if (sscanf(piece, "%zu@%zu", &length, &offset) != 2 ||
		    offset >= PAGE || shape->count == MAX_PIECES)
			errx(2, "bad piece: %s", piece);
		pages = mmap(NULL, mapping_size(offset, length), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (pages == MAP_FAILED)
			err(1, "mmap");
		memset(pages, FILL, mapping_size(offset, length));
		shape->pieces[shape->count++] = (struct iovec){ pages + offset, length };
		shape->length += length;
	}
}

static void check_margins(const struct shape *shape)
{
	for (int i = 0; i < shape->count; i++) {
		const uint8_t *start = shape->pieces[i].iov_base;
		size_t offset = (uintptr_t)start % PAGE, length = shape->pieces[i].iov_len;
		const uint8_t *pages = start - offset;

		for (size_t j = 0; j < mapping_size(offset, length); j++)
			if ((j < offset || j >= offset + length) && pages[j] != FILL)
				errx(1, "a byte outside the message changed");
	}
}

static void check_source(const struct shape *source, const uint8_t *input)
{
	for (int i = 0; i < source->count; i++) {
		if (memcmp(source->pieces[i].iov_base, input, source->pieces[i].iov_len))
			errx(1, "the source changed");
		input += source->pieces[i].iov_len;
	}
}

static void print_frames(const struct shape *shape)
{
	int pagemap = must(open("/proc/self/pagemap", O_RDONLY), "pagemap");

	for (int i = 0; i < shape->count; i++) {
		uintptr_t page = (uintptr_t)shape->pieces[i].iov_base / PAGE;
		uint64_t entry;

		must(pread(pagemap, &entry, sizeof(entry), page * sizeof(entry)), "pagemap");
		fprintf(stderr, "%" PRIu64 "\n", entry & ((UINT64_C(1) << 55) - 1));
	}
	close(pagemap);
}

static int open_cipher(const char *name, const char *key_hex)
{
	struct sockaddr_alg address = { .salg_family = AF_ALG, .salg_type = "skcipher" };
	int tfm = must(socket(AF_ALG, SOCK_SEQPACKET, 0), "socket");
	int request, room = 1 << 24;
	uint8_t key[MAX_BYTES];
	size_t key_length = parse_hex(key, key_hex);

	snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s", name);
	must(bind(tfm, (struct sockaddr *)&address, sizeof(address)), "bind");
	must(setsockopt(tfm, SOL_ALG, ALG_SET_KEY, key, key_length), "setkey");
	request = must(accept(tfm, NULL, NULL), "accept");

	/* The kernel would cut a message that overflows either buffer. */
	must(setsockopt(request, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)), "sndbuf");
	must(setsockopt(request, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), "rcvbuf");
	return request;
}

static void begin_request(int request, uint32_t operation, const char *iv_hex)
{
	union {
		struct cmsghdr aligned;
		char bytes[2 * MAX_BYTES];
	} control = {};
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	struct af_alg_iv *iv;

	header->cmsg_level = SOL_ALG;
	header->cmsg_type = ALG_SET_OP;
	header->cmsg_len = CMSG_LEN(sizeof(operation));
	memcpy(CMSG_DATA(header), &operation, sizeof(operation));

	header = CMSG_NXTHDR(&message, header);
	iv = (struct af_alg_iv *)CMSG_DATA(header);
	iv->ivlen = parse_hex(iv->iv, iv_hex);
	header->cmsg_level = SOL_ALG;
	header->cmsg_type = ALG_SET_IV;
	header->cmsg_len = CMSG_LEN(sizeof(*iv) + iv->ivlen);

	message.msg_controllen = CMSG_SPACE(sizeof(operation)) + header->cmsg_len;
	must(sendmsg(request, &message, MSG_MORE), "sendmsg");
}

static void splice_source(int request, const struct shape *source)
{
	int ends[2];

	must(pipe(ends), "pipe");
	for (int i = 0; i < source->count; i++) {
		struct iovec rest = source->pieces[i];

		while (rest.iov_len) {
			size_t queued = must(vmsplice(ends[1], &rest, 1, 0), "vmsplice");

			rest.iov_base += queued;
			rest.iov_len -= queued;
			while (queued)
				queued -= must(splice(ends[0], NULL, request, NULL, queued,
						      SPLICE_F_MORE), "splice");
		}
	}
}

static uint8_t *read_source(const struct shape *source)
{
	uint8_t *input = malloc(source->length + 1), *next = input;

	if (!input || fread(input, 1, source->length, stdin) != source->length)
		errx(1, "cannot read %zu bytes of input", source->length);
	for (int i = 0; i < source->count; i++) {
		memcpy(source->pieces[i].iov_base, next, source->pieces[i].iov_len);
		next += source->pieces[i].iov_len;
	}
	return input;
}

int main(int argc, char **argv)
{
	bool frames = false, in_place = false, more = false;
	struct shape source = {}, destination = {};
	uint32_t operation = ALG_OP_ENCRYPT;
	int option, request, error;
	uint8_t *input;
	ssize_t done;

	while ((option = getopt(argc, argv, "dfim")) != -1) {
		if (option == 'd')
			operation = ALG_OP_DECRYPT;
		else if (option == 'f')
			frames = true;
		else if (option == 'i')
			in_place = true;
		else if (option == 'm')
			more = true;
		else
			return 2;
	}
	argv += optind;
	if (argc - optind != (in_place ? 4 : 5))
		errx(2, "usage: afalg [-dfim] NAME KEY IV SOURCE [DESTINATION]");

	map_shape(&source, argv[3]);
	if (in_place)
		destination = source;
	else
		map_shape(&destination, argv[4]);
	input = read_source(&source);
	if (frames) {
		print_frames(&source);
		print_frames(&destination);
	}

	request = open_cipher(argv[0], argv[1]);
	begin_request(request, operation, argv[2]);
	splice_source(request, &source);
	if (!more)
		must(send(request, NULL, 0, 0), "send");
	done = readv(request, destination.pieces, destination.count);
	error = errno;

	check_margins(&source);
	check_margins(&destination);
	if (!in_place)
		check_source(&source, input);
	must(writev(STDOUT_FILENO, destination.pieces, destination.count), "write");
	if (done < 0)
		errx(1, "crypt: %s", strerror(error));
	if ((size_t)done != destination.length)
		errx(1, "crypt: only %zd bytes", done);
	return 0;
}
