// SPDX-License-Identifier: GPL-2.0-or-later
/* mystrium-open: open a volume as a block device, without the kernel module. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "open.h"

enum { READ_ONLY, ALLOW_DISCARDS };

static const struct command command = {
	.introduction =
	"Usage: mystrium-open [OPTION]... DEVICE NAME\n"
	"Open the volume on DEVICE, a disk or an image, as /dev/mapper/NAME.\n"
	"That takes root and the kernel's NBD driver, but no module of ours.\n"
	"To close it: cryptsetup close NAME\n",
	.conclusion = "Exit status: 0 done, 1 failed, 2 wrong passphrase or key.\n",
	.output_name = "NAME",
	.flags = {
		[READ_ONLY] = { "readonly", "let nothing be written" },
		[ALLOW_DISCARDS] = { "allow-discards", "pass on TRIM, which shows what is unused" },
	},
};

static const struct write_options write_options = { "writing", "Give --readonly", "with --readonly" };

static struct volume volume;

/* A half-converted volume may have sectors of two sizes. */
static unsigned int block_size_of(const struct volume *served)
{
	unsigned int least = logical_block_size(&served->device), size = served->format.sector_size;

	if (is_half_converted(served))
		size = min_t(unsigned int, size, served->old_format.sector_size ?: size);
	return size < least ? least : size;
}

/* Only closing the mapping ends the server, since anything else would be a power cut. */
static void outlast_everything(char *argv0)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	escape_control_group();
	escape_final_kill(argv0);
}

static void attach(struct server *server, const char *name)
{
	int ends[2], nbd;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		err(STATUS_FAILED, "cannot make a socket pair");
	limit_socket(ends[0]);
	limit_socket(ends[1]);
	server->socket = ends[0];
	start_workers(server);
	nbd = connect_nbd(server, ends[1]);
	close(ends[1]);
	create_mapping(server, name, nbd);
	close(nbd);
}

int main(int argc, char **argv)
{
	static struct server server = { .volume = &volume };
	struct options options;
	int ready;

	parse_options(&options, &command, argc, argv);
	if (geteuid())
		errx(STATUS_FAILED, "this needs root: use sudo, or mystrium mount");
	check_mapping_name(options.output);
	fill_standard_streams();
	ready = continue_in_child();

	server.writable = !options.flags[READ_ONLY];
	server.allows_discards = options.flags[ALLOW_DISCARDS];
	server.size = start_serving(&volume, &options, server.writable ? &write_options : NULL);
	/* An image too, where its file system allows: dirty pages would need memory to be freed. */
	fcntl(volume.device.fd, F_SETFL, O_DIRECT);
	server.block_size = block_size_of(&volume);
	server.size -= server.size % server.block_size;
	server.log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);

	load_nbd_driver();
	outlast_everything(argv[0]);
	secure_memory();
	attach(&server, options.output);
	leave_terminal(ready);

	watch_workers(&server);
	forget_mapping();
	volume_wipe_key(&volume);
	return server.writable && fdatasync(volume.device.fd) ? STATUS_FAILED : 0;
}
