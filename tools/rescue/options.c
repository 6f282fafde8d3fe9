// SPDX-License-Identifier: GPL-2.0-only
/* The command line.  Options that cryptsetup also has mean the same here. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "parse.h"

static const char help[] =
"Usage: mystrium-rescue [OPTION]... DEVICE OUTPUT\n"
"Decrypt the Mystrium volume on DEVICE, a disk or an image, without the kernel's help.\n"
"DEVICE is only read.  An OUTPUT of - is standard output.\n"
"\n"
"  -d, --key-file FILE         the passphrase is all of FILE (-: standard input)\n"
"      --volume-key-file FILE  FILE is the volume key itself\n"
"      --header FILE           the LUKS header is detached, or is a backup\n"
"      --skip-unreadable       write zeros for unreadable sectors, and list them\n"
"      --force                 overwrite OUTPUT\n"
"      --help                  show this\n"
"\n"
"For a plain volume, give the options that opened it:\n"
"  -c, --cipher CIPHER         xymmer-mystrium-plain64 or mystrium\n"
"  -o, --offset N              the data starts N * 512 bytes into DEVICE\n"
"  -p, --skip N                the first sector has the number N\n"
"      --sector-size BYTES     512 (the default), 1024, 2048 or 4096\n"
"      --iv-large-sectors      numbers count whole sectors\n"
"  -s, --key-size BITS         256 by default\n"
"  -h, --hash HASH             turns a passphrase into the key\n"
"\n"
"Exit status: 0 done, 1 failed, 2 wrong passphrase or key, 3 OUTPUT is incomplete.\n";

enum {
	VOLUME_KEY_FILE = 256, HEADER, SKIP_UNREADABLE, FORCE, HELP,
	SECTOR_SIZE, IV_LARGE_SECTORS,
};

static const struct option long_options[] = {
	{ "key-file", required_argument, NULL, 'd' },
	{ "volume-key-file", required_argument, NULL, VOLUME_KEY_FILE },
	{ "header", required_argument, NULL, HEADER },
	{ "skip-unreadable", no_argument, NULL, SKIP_UNREADABLE },
	{ "force", no_argument, NULL, FORCE },
	{ "help", no_argument, NULL, HELP },
	{ "cipher", required_argument, NULL, 'c' },
	{ "offset", required_argument, NULL, 'o' },
	{ "skip", required_argument, NULL, 'p' },
	{ "sector-size", required_argument, NULL, SECTOR_SIZE },
	{ "iv-large-sectors", no_argument, NULL, IV_LARGE_SECTORS },
	{ "key-size", required_argument, NULL, 's' },
	{ "hash", required_argument, NULL, 'h' },
	{}
};

static u64 argument(const char *option)
{
	u64 value;

	if (!parse_number(optarg, &value))
		errx(STATUS_FAILED, "%s needs a whole number, not '%s'", option, optarg);
	return value;
}

/* Returns false for an option that is not about plain volumes. */
static bool set_plain_option(struct options *options, int option)
{
	switch (option) {
	case 'o':
		options->offset = argument("--offset");
		if (options->offset > INT64_MAX / UNIT)
			errx(STATUS_FAILED, "--offset is too large");
		return true;
	case 'p':
		options->skip = argument("--skip");
		return true;
	case SECTOR_SIZE:
		options->sector_size = argument("--sector-size");
		if (!is_sector_size(options->sector_size))
			errx(STATUS_FAILED, "--sector-size is 512, 1024, 2048 or 4096");
		return true;
	case IV_LARGE_SECTORS:
		options->iv_large_sectors = true;
		return true;
	case 's':
		options->key_bits = argument("--key-size");
		if (options->key_bits % 8 || options->key_bits < 8 * MYSTRIUM_MIN_KEY_SIZE ||
		    options->key_bits > 8 * MYSTRIUM_MAX_KEY_SIZE)
			errx(STATUS_FAILED, "--key-size is a multiple of 8 from 256 to 504");
		return true;
	case 'h':
		options->hash = optarg;
		return true;
	default:
		return false;
	}
}

static void set_option(struct options *options, int option)
{
	switch (option) {
	case 'c':
		options->cipher = optarg;
		break;
	case 'd':
		options->key_file = optarg;
		break;
	case VOLUME_KEY_FILE:
		options->volume_key_file = optarg;
		break;
	case HEADER:
		options->header = optarg;
		break;
	case SKIP_UNREADABLE:
		options->skip_unreadable = true;
		break;
	case FORCE:
		options->force = true;
		break;
	case HELP:
		fputs(help, stdout);
		exit(0);
	default:
		errx(STATUS_FAILED, "try --help");
	}
}

void parse_options(struct options *options, int argc, char **argv)
{
	bool plain = false;
	int option;

	*options = (struct options){ .sector_size = UNIT };
	while ((option = getopt_long(argc, argv, "c:d:h:o:p:s:", long_options, NULL)) != -1) {
		if (set_plain_option(options, option))
			plain = true;
		else
			set_option(options, option);
	}
	if (argc - optind != 2)
		errx(STATUS_FAILED, "give DEVICE and OUTPUT; try --help");
	options->device = argv[optind];
	options->output = argv[optind + 1];

	if (options->key_file && options->volume_key_file)
		errx(STATUS_FAILED, "give --key-file or --volume-key-file, not both");
	if (plain && !options->cipher)
		errx(STATUS_FAILED, "options for a plain volume need --cipher too");
	if (options->cipher && options->header)
		errx(STATUS_FAILED, "--cipher means a plain volume, which has no --header");
}
