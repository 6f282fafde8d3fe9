// SPDX-License-Identifier: GPL-2.0-only
/*
 * AF_ALG requests with scatterlists of a chosen shape, any number in one
 * process.  afalg.py is the other end.  On standard input, each is a line
 *
 *   TYPE NAME FLAGS KEY IV AD TAG INPUT OUTPUT SOURCE DESTINATION
 *
 * and then the key, the IV and the input.  The six fields from KEY on are sizes;
 * a KEY or TAG of -1 is never set.  SOURCE and DESTINATION are lists of
 * LENGTH@OFFSET; each piece lies in pages of its own, that far into the first.
 * A cipher's source is spliced, so that it sees these very pages.  The FLAGS:
 *
 *   c  hash: after each piece, go on in a copy of the socket
 *   d  decrypt
 *   f  print each piece's first page frame number on standard error
 *   i  in place: SOURCE is the destination too
 *   m  tell the kernel that more input follows
 *   s  read each piece of the destination with a call of its own
 *
 * A reply is the line "STEP ERRNO BYTES_READ", and then the whole destination
 * even if STEP failed.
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
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE		4096
#define MAX_PIECES	32
#define MAX_IV_SIZE	64
#define FILL		0xa5

struct shape {
	struct iovec pieces[MAX_PIECES];
	int count;
};

struct request {
	struct sockaddr_alg address;
	char flags[8];
	int key_size, iv_size, ad_size, tag_size, input_size, output_size;
	uint8_t *key, *iv, *input;
	struct shape source, destination;
	int tfm, socket;
	ssize_t bytes_read;
};

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static bool has(const struct request *req, char flag)
{
	return strchr(req->flags, flag);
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
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		if (pages == MAP_FAILED)
			err(1, "mmap");
		memset(pages, FILL, mapping_size(offset, length));
		shape->pieces[shape->count++] = (struct iovec){ pages + offset, length };
	}
}

static void check_margin(const uint8_t *start, const uint8_t *end)
{
	if (start < end && (*start != FILL || memcmp(start, start + 1, end - start - 1)))
		errx(1, "a byte outside the message changed");
}

static void unmap_shape(const struct shape *shape)
{
	for (int i = 0; i < shape->count; i++) {
		uint8_t *start = shape->pieces[i].iov_base;
		size_t offset = (uintptr_t)start % PAGE, length = shape->pieces[i].iov_len;
		uint8_t *pages = start - offset;

		check_margin(pages, start);
		check_margin(start + length, pages + mapping_size(offset, length));
		munmap(pages, mapping_size(offset, length));
	}
}

/* In place, an AEAD's input and output differ in length. */
static struct shape first_bytes(const struct shape *whole, size_t length)
{
	struct shape part = {};

	do {
		struct iovec piece = whole->pieces[part.count];

		piece.iov_len = MIN(piece.iov_len, length);
		length -= piece.iov_len;
		part.pieces[part.count++] = piece;
	} while (length && part.count < whole->count);
	return part;
}

static void fill_source(const struct shape *source, const uint8_t *input)
{
	for (int i = 0; i < source->count; i++) {
		memcpy(source->pieces[i].iov_base, input, source->pieces[i].iov_len);
		input += source->pieces[i].iov_len;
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

static int send_to_hash(struct request *req)
{
	for (int i = 0; i < req->source.count; i++) {
		const struct iovec *piece = &req->source.pieces[i];
		bool more = i + 1 < req->source.count || has(req, 'm');

		if (send(req->socket, piece->iov_base, piece->iov_len, more ? MSG_MORE : 0) < 0)
			return -1;
		if (more && has(req, 'c')) {
			int original = req->socket;

			req->socket = must(accept(original, NULL, NULL), "copy");
			must(send(original, "x", 1, 0), "send"); /* must not reach the copy */
			close(original);
		}
	}
	return 0;
}

static void *add_control(struct msghdr *message, int type, size_t size)
{
	struct cmsghdr *header = message->msg_control + message->msg_controllen;

	header->cmsg_level = SOL_ALG;
	header->cmsg_type = type;
	header->cmsg_len = CMSG_LEN(size);
	message->msg_controllen += CMSG_SPACE(size);
	return CMSG_DATA(header);
}

static void splice_source(int socket, const struct shape *source)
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
				queued -= must(splice(ends[0], NULL, socket, NULL, queued,
						      SPLICE_F_MORE), "splice");
		}
	}
	close(ends[0]);
	close(ends[1]);
}

static int send_to_cipher(const struct request *req)
{
	struct cmsghdr control[MAX_IV_SIZE] = {};
	struct msghdr message = { .msg_control = control };
	uint32_t *operation = add_control(&message, ALG_SET_OP, sizeof(*operation));
	uint32_t *ad_size = add_control(&message, ALG_SET_AEAD_ASSOCLEN, sizeof(*ad_size));
	struct af_alg_iv *iv = add_control(&message, ALG_SET_IV, sizeof(*iv) + req->iv_size);
	int room = 1 << 24;

	*operation = has(req, 'd') ? ALG_OP_DECRYPT : ALG_OP_ENCRYPT;
	*ad_size = req->ad_size;
	iv->ivlen = req->iv_size;
	memcpy(iv->iv, req->iv, req->iv_size);

	/* The kernel would cut a message that overflows either buffer. */
	must(setsockopt(req->socket, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)), "sndbuf");
	must(setsockopt(req->socket, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), "rcvbuf");

	if (sendmsg(req->socket, &message, MSG_MORE) < 0)
		return -1;
	splice_source(req->socket, &req->source);
	return has(req, 'm') ? 0 : send(req->socket, NULL, 0, 0);
}

static int receive(struct request *req)
{
	int per_call = has(req, 's') ? 1 : req->destination.count;

	for (int i = 0; i < req->destination.count; i += per_call) {
		struct msghdr message = {
			.msg_iov = &req->destination.pieces[i],
			.msg_iovlen = per_call,
		};
		ssize_t length = recvmsg(req->socket, &message, MSG_DONTWAIT);

		if (length < 0)
			return -1;
		req->bytes_read += length;
	}
	return 0;
}

/* Return the step that failed, with errno set, or NULL. */
static const char *perform(struct request *req)
{
	bool is_hash = !strcmp((char *)req->address.salg_type, "hash");

	req->tfm = must(socket(AF_ALG, SOCK_SEQPACKET, 0), "socket");
	if (bind(req->tfm, (struct sockaddr *)&req->address, sizeof(req->address)))
		return "bind";
	if (req->key_size >= 0 &&
	    setsockopt(req->tfm, SOL_ALG, ALG_SET_KEY, req->key, req->key_size))
		return "setkey";
	if (req->tag_size >= 0 &&
	    setsockopt(req->tfm, SOL_ALG, ALG_SET_AEAD_AUTHSIZE, NULL, req->tag_size))
		return "setauthsize";
	req->socket = must(accept(req->tfm, NULL, NULL), "accept");
	if (is_hash ? send_to_hash(req) : send_to_cipher(req))
		return "send";
	return receive(req) ? "read" : NULL;
}

static uint8_t *read_bytes(int size)
{
	size_t length = MAX(size, 0);
	uint8_t *bytes = malloc(length + 1);

	if (!bytes || fread(bytes, 1, length, stdin) != length)
		errx(2, "cannot read %zu bytes", length);
	return bytes;
}

static void serve(const char *line)
{
	struct request req = { .address.salg_family = AF_ALG, .socket = -1 };
	struct shape source = {}, destination = {};
	char source_text[512], destination_text[512];
	const char *step;

	if (sscanf(line, "%13s %63s %7s %d %d %d %d %d %d %511s %511s",
		   req.address.salg_type, req.address.salg_name, req.flags,
		   &req.key_size, &req.iv_size, &req.ad_size, &req.tag_size, &req.input_size,
		   &req.output_size, source_text, destination_text) != 11 ||
	    req.iv_size > MAX_IV_SIZE)
		errx(2, "bad request: %s", line);
	req.key = read_bytes(req.key_size);
	req.iv = read_bytes(req.iv_size);
	req.input = read_bytes(req.input_size);

	map_shape(&source, source_text);
	if (!has(&req, 'i'))
		map_shape(&destination, destination_text);
	req.source = first_bytes(&source, req.input_size);
	req.destination = first_bytes(has(&req, 'i') ? &source : &destination, req.output_size);
	fill_source(&req.source, req.input);
	if (has(&req, 'f')) {
		print_frames(&source);
		print_frames(&destination);
	}

	step = perform(&req);
	printf("%s %d %zd\n", step ?: "none", step ? errno : 0, req.bytes_read);
	for (int i = 0; i < req.destination.count; i++)
		fwrite(req.destination.pieces[i].iov_base, 1, req.destination.pieces[i].iov_len,
		       stdout);

	if (req.socket >= 0)
		close(req.socket);
	close(req.tfm);
	if (!has(&req, 'i'))
		check_source(&req.source, req.input);
	unmap_shape(&source);
	unmap_shape(&destination);
	free(req.key);
	free(req.iv);
	free(req.input);
}

int main(void)
{
	char line[2048];

	while (fgets(line, sizeof(line), stdin))
		serve(line);
	return fflush(stdout) ? 1 : 0;
}
