// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run a command while an AF_ALG socket holds a transform.
 *
 *   while_bound TYPE NAME COMMAND...
 */
#include <err.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/if_alg.h>

int main(int argc, char **argv)
{
	struct sockaddr_alg address = { .salg_family = AF_ALG };

	if (argc < 4)
		errx(2, "usage: while_bound TYPE NAME COMMAND...");
	snprintf((char *)address.salg_type, sizeof(address.salg_type), "%s", argv[1]);
	snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s", argv[2]);
	if (bind(socket(AF_ALG, SOCK_SEQPACKET, 0), (struct sockaddr *)&address, sizeof(address)))
		err(1, "%s", argv[2]);
	execvp(argv[3], argv + 3);
	err(1, "%s", argv[3]);
}
