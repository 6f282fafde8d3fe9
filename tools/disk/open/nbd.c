// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Setting up an NBD device through generic netlink.  The older ioctl would not do: it drops
 * the connection when the server is stopped or frozen, as at shutdown and in a suspend.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/genetlink.h>
#include <linux/nbd.h>
#include <linux/nbd-netlink.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "open.h"

struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	u8 attributes[1024];
};

static struct message new_message(u16 family, u8 command)
{
	return (struct message){
		.header = { NLMSG_LENGTH(GENL_HDRLEN), family, NLM_F_REQUEST | NLM_F_ACK },
		.generic = { command, NBD_GENL_VERSION },
	};
}

static void add(struct message *message, u16 type, const void *value, size_t size)
{
	struct nlattr header = { NLA_HDRLEN + size, type };
	u8 *end = (u8 *)message + message->header.nlmsg_len;

	memcpy(end, &header, sizeof(header));
	memcpy(end + NLA_HDRLEN, value, size);
	message->header.nlmsg_len += NLA_ALIGN(header.nla_len);
}

static void add_u64(struct message *message, u16 type, u64 value)
{
	add(message, type, &value, sizeof(value));
}

static void take(const struct message *message, u16 type, void *value, size_t size)
{
	const u8 *next = message->attributes, *end = (const u8 *)message + message->header.nlmsg_len;
	struct nlattr header;

	for (; next + NLA_HDRLEN + size <= end; next += NLA_ALIGN(header.nla_len ?: 1)) {
		memcpy(&header, next, sizeof(header));
		if (header.nla_type == type)
			memcpy(value, next + NLA_HDRLEN, size);
	}
}

/* Send @request, and take any attribute of @type from the answer.  Returns false with errno set. */
static bool ask(int netlink, const struct message *request, u16 type, void *value, size_t size)
{
	struct message answer;

	if (send(netlink, request, request->header.nlmsg_len, 0) < 0)
		return false;
	for (ssize_t len; (len = recv(netlink, &answer, sizeof(answer), 0)) > 0;) {
		if (answer.header.nlmsg_type == NLMSG_ERROR) {
			memcpy(&errno, NLMSG_DATA(&answer.header), sizeof(errno));
			errno = -errno;
			return !errno;
		}
		answer.header.nlmsg_len = len;
		if (value)
			take(&answer, type, value, size);
	}
	return false;
}

static u16 find_family(int netlink)
{
	struct message request = new_message(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	u16 family = 0;

	add(&request, CTRL_ATTR_FAMILY_NAME, NBD_GENL_FAMILY_NAME, sizeof(NBD_GENL_FAMILY_NAME));
	if (!ask(netlink, &request, CTRL_ATTR_FAMILY_ID, &family, sizeof(family)))
		err(STATUS_FAILED, "this kernel has no NBD driver; mystrium mount does without it");
	return family;
}

static u64 flags_of(const struct server *server)
{
	if (!server->writable)
		return NBD_FLAG_HAS_FLAGS | NBD_FLAG_READ_ONLY;
	return NBD_FLAG_HAS_FLAGS | NBD_FLAG_SEND_FLUSH | NBD_FLAG_SEND_FUA |
	       (server->allows_discards ? NBD_FLAG_SEND_TRIM : 0);
}

/* With one connection and no timeout, the kernel waits for a slow card however long it takes. */
static u32 add_device(int netlink, u16 family, const struct server *server, int socket)
{
	struct message request = new_message(family, NBD_CMD_CONNECT);
	const struct {
		struct nlattr item, descriptor;
		u32 socket;
	} sockets = {
		{ sizeof(sockets), NBD_SOCK_ITEM | NLA_F_NESTED },
		{ NLA_HDRLEN + sizeof(u32), NBD_SOCK_FD },
		socket,
	};
	u32 index = -1;

	add_u64(&request, NBD_ATTR_SIZE_BYTES, server->size + 2 * MARGIN);
	add_u64(&request, NBD_ATTR_BLOCK_SIZE_BYTES, server->block_size);
	add_u64(&request, NBD_ATTR_SERVER_FLAGS, flags_of(server));
	add(&request, NBD_ATTR_SOCKETS | NLA_F_NESTED, &sockets, sizeof(sockets));
	if (!ask(netlink, &request, NBD_ATTR_INDEX, &index, sizeof(index)))
		err(STATUS_FAILED, "cannot set up an NBD device");
	return index;
}

/* Longer requests work too, but one worker does each alone, and reads it twice. */
static void limit_requests(u32 index)
{
	char path[64];
	int file;

	snprintf(path, sizeof(path), "/sys/block/nbd%u/queue/max_sectors_kb", index);
	file = open(path, O_WRONLY | O_CLOEXEC);
	dprintf(file, "%d", CHUNK >> 10);
	close(file);
}

/* Returns the device, opened. */
int connect_nbd(const struct server *server, int kernels_end)
{
	int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC), device;
	u16 family = find_family(netlink);
	u32 index = add_device(netlink, family, server, kernels_end);
	struct message request;
	char path[32];

	snprintf(path, sizeof(path), "/dev/nbd%u", index);
	device = open(path, O_RDONLY | O_CLOEXEC);
	if (device < 0)
		warn("%s", path);

	/* Not before we have it open, or udev's look at the device would end it. */
	request = new_message(family, device < 0 ? NBD_CMD_DISCONNECT : NBD_CMD_RECONFIGURE);
	add(&request, NBD_ATTR_INDEX, &index, sizeof(index));
	add_u64(&request, NBD_ATTR_CLIENT_FLAGS, NBD_CFLAG_DISCONNECT_ON_CLOSE);
	if (!ask(netlink, &request, 0, NULL, 0) || device < 0)
		errx(STATUS_FAILED, "cannot set up %s", path);
	close(netlink);
	limit_requests(index);
	return device;
}
