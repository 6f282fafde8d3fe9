// SPDX-License-Identifier: GPL-2.0-or-later
/* The command line.  Options that cryptsetup also has mean the same here. */
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../volume/parse.h"
#include "cli.h"

#define MAX_KEY_SLOT 31

static const char unlocking_help[] =
"  -d, --key-file FILE         the passphrase is all of FILE (-: standard input)\n"
"  -l, --keyfile-size BYTES    read only so much of the passphrase\n"
"      --keyfile-offset BYTES  skip so much before it\n"
"  -S, --key-slot N            try only this keyslot\n"
"      --volume-key-file FILE  FILE is the volume key itself\n"
"      --header FILE           the LUKS header is detached, or is a backup\n"
"      --debug                 print libcryptsetup's debug messages; they hold no secret\n"
"      --version               show the version\n"
"      --help                  show this\n"
"\n"
"For a plain volume, give the options that opened it:\n"
"  -c, --cipher CIPHER         such as xymmer-mystrium-plain64 or mystrium\n"
"  -o, --offset N              the data starts N * 512 bytes into DEVICE\n"
"  -p, --skip N                the first sector has the number N\n"
"      --sector-size BYTES     512 (the default), 1024, 2048 or 4096\n"
"      --iv-large-sectors      numbers count whole sectors\n"
"  -s, --key-size BITS         256 by default\n"
"  -h, --hash HASH             turns a passphrase into the key\n"
"      --accept-noise          go on even if other options decrypt more\n";

enum {
	VOLUME_KEY_FILE = 256, HEADER, HELP, SECTOR_SIZE, IV_LARGE_SECTORS, KEYFILE_OFFSET,
	ACCEPT_NOISE, SHOW_DEBUG, SHOW_VERSION, FIRST_OWN_FLAG,
};

static const struct option shared_options[] = {
	{ "key-file", required_argument, NULL, 'd' },
	{ "keyfile-size", required_argument, NULL, 'l' },
	{ "keyfile-offset", required_argument, NULL, KEYFILE_OFFSET },
	{ "key-slot", required_argument, NULL, 'S' },
	{ "volume-key-file", required_argument, NULL, VOLUME_KEY_FILE },
	{ "header", required_argument, NULL, HEADER },
	{ "debug", no_argument, NULL, SHOW_DEBUG },
	{ "version", no_argument, NULL, SHOW_VERSION },
	{ "help", no_argument, NULL, HELP },
	{ "cipher", required_argument, NULL, 'c' },
	{ "offset", required_argument, NULL, 'o' },
	{ "skip", required_argument, NULL, 'p' },
	{ "sector-size", required_argument, NULL, SECTOR_SIZE },
	{ "iv-large-sectors", no_argument, NULL, IV_LARGE_SECTORS },
	{ "key-size", required_argument, NULL, 's' },
	{ "hash", required_argument, NULL, 'h' },
	{ "accept-noise", no_argument, NULL, ACCEPT_NOISE },
	{}
};

static u64 argument(const char *option, u64 max)
{
	u64 value;

	if (!parse_number(optarg, &value))
		errx(STATUS_FAILED, "%s needs a whole number, not '%s'", option, optarg);
	if (value > max)
		errx(STATUS_FAILED, "%s is too large: %s is over %" PRIu64, option, optarg, max);
	return value;
}

/* Returns false for an option that is not about plain volumes. */
static bool set_plain_option(struct options *options, int option)
{
	switch (option) {
	case 'o':
		options->spec.offset = argument("--offset", INT64_MAX / UNIT);
		return true;
	case 'p':
		options->spec.skip = argument("--skip", UINT64_MAX);
		return true;
	case SECTOR_SIZE:
		options->spec.sector_size = argument("--sector-size", UINT64_MAX);
		if (!is_sector_size(options->spec.sector_size))
			errx(STATUS_FAILED, "--sector-size is 512, 1024, 2048 or 4096, not %s", optarg);
		return true;
	case IV_LARGE_SECTORS:
		options->spec.iv_large_sectors = true;
		return true;
	case 's':
		options->spec.key_bits = argument("--key-size", 8 * MAX_KEY_COUNT * MAX_KEY_SIZE);
		if (options->spec.key_bits % 8 || options->spec.key_bits < 8 * MIN_KEY_SIZE)
			errx(STATUS_FAILED, "--key-size is a multiple of 8, and at least 128, not %s",
			     optarg);
		return true;
	case 'h':
		options->spec.hash = optarg;
		return true;
	default:
		return false;
	}
}

static void print_help(const struct command *command)
{
	printf("%s\n", command->introduction);
	for (int i = 0; i < OWN_FLAGS; i++)
		printf("      --%-21s %s\n", command->flags[i].name, command->flags[i].help);
	printf("%s\n%s", unlocking_help, command->conclusion);
}

static void set_option(struct options *options, const struct command *command, int option)
{
	switch (option) {
	case 'c':
		options->spec.cipher = optarg;
		break;
	case 'd':
		options->spec.key_file = optarg;
		break;
	case 'l':
		options->spec.keyfile_size = argument("--keyfile-size", INT32_MAX);
		break;
	case KEYFILE_OFFSET:
		options->spec.keyfile_offset = argument("--keyfile-offset", INT64_MAX);
		break;
	case 'S':
		options->spec.key_slot = argument("--key-slot", MAX_KEY_SLOT);
		break;
	case VOLUME_KEY_FILE:
		options->spec.volume_key_file = optarg;
		break;
	case HEADER:
		options->spec.header = optarg;
		break;
	case ACCEPT_NOISE:
		options->accept_noise = true;
		break;
	case FIRST_OWN_FLAG ... FIRST_OWN_FLAG + OWN_FLAGS - 1:
		options->flags[option - FIRST_OWN_FLAG] = true;
		break;
	case SHOW_DEBUG:
		options->spec.debug = true;
		break;
	case SHOW_VERSION:
		puts("mystrium " MYSTRIUM_VERSION);
		exit(0);
	case HELP:
		print_help(command);
		exit(0);
	default:
		errx(STATUS_FAILED, "try --help");
	}
}

void parse_options(struct options *options, const struct command *command, int argc, char **argv)
{
	struct option long_options[OWN_FLAGS + ARRAY_SIZE(shared_options)];
	bool plain = false;
	int option;

	for (int i = 0; i < OWN_FLAGS; i++)
		long_options[i] = (struct option){
			command->flags[i].name, no_argument, NULL, FIRST_OWN_FLAG + i
		};
	memcpy(&long_options[OWN_FLAGS], shared_options, sizeof(shared_options));

	*options = (struct options){ .spec = { .sector_size = UNIT, .key_slot = ANY_KEY_SLOT } };
	while ((option = getopt_long(argc, argv, "c:d:h:l:o:p:s:S:", long_options, NULL)) != -1) {
		if (set_plain_option(options, option))
			plain = true;
		else
			set_option(options, command, option);
	}
	if (argc - optind != 2)
		errx(STATUS_FAILED, "give DEVICE and %s; try --help", command->output_name);
	options->spec.device = argv[optind];
	options->output = argv[optind + 1];

	if (options->spec.key_file && options->spec.volume_key_file)
		errx(STATUS_FAILED, "give --key-file or --volume-key-file, not both");
	if (options->spec.volume_key_file &&
	    (options->spec.keyfile_offset || options->spec.keyfile_size))
		errx(STATUS_FAILED,
		     "--keyfile-offset and --keyfile-size do not apply to --volume-key-file: leave them out");
	plain |= options->accept_noise && !options->spec.header;
	if (plain && !options->spec.cipher)
		errx(STATUS_FAILED,
		     "options for a plain volume need --cipher too; for a LUKS volume, leave them out");
	if (options->spec.cipher && options->spec.header)
		errx(STATUS_FAILED, "--cipher means a plain volume, which has no --header");
}
