// SPDX-License-Identifier: GPL-2.0-or-later
/* mystrium-rescue: decrypt a volume in user space, a mebibyte at a time. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "rescue.h"

#define MIB (1 << 20)

static const struct command command = {
	.introduction =
	"Usage: mystrium-rescue [OPTION]... DEVICE OUTPUT\n"
	"Decrypt the volume on DEVICE, a disk or an image, without the kernel's help.\n"
	"DEVICE is only read.  An OUTPUT of - is standard output.\n",
	.conclusion =
	"Exit status: 0 done, 1 failed, 2 wrong passphrase or key, 3 OUTPUT is incomplete.\n",
	.output_name = "OUTPUT",
	.flags = {
		[SKIP_UNREADABLE] = {
			"skip-unreadable", "write zeros for unreadable sectors, and list them"
		},
		[FORCE] = { "force", "overwrite OUTPUT" },
	},
};

static struct volume volume;
static _Alignas(MAX_SECTOR_SIZE) u8 chunk[MIB];	/* for O_DIRECT */

/* The sectors that could not be read; the latest run of them is not yet listed. */
static struct {
	u64 count;
	u64 run_start, run_end;		/* in bytes from the volume's start */
	bool run_has_wrong_tags;
} lost;

static bool progress_is_shown;

static void wipe(void)
{
	volume_wipe_key(&volume);
	memzero_explicit(chunk, sizeof(chunk));
}

/* The cursor goes back to the start of the line, for whatever is printed next. */
static void show_progress(u64 done, u64 total)
{
	static time_t last;

	if (time(NULL) == last || !isatty(STDERR_FILENO))
		return;
	last = time(NULL);
	fprintf(stderr, "%" PRIu64 " of %" PRIu64 " MiB (%.0f%%)\r",
		done / MIB, total / MIB, 100.0 * done / total);
	progress_is_shown = true;
}

static void clear_progress(void)
{
	if (progress_is_shown)
		fputs("\033[K", stderr);
	progress_is_shown = false;
}

static void list_lost_run(void)
{
	if (lost.run_start == lost.run_end)
		return;
	clear_progress();
	warnx("%s: sectors %" PRIu64 "-%" PRIu64 ", output bytes %" PRIu64 "-%" PRIu64,
	      lost.run_has_wrong_tags ? "wrong tag" : "unreadable",
	      lost.run_start / volume.format.sector_size,
	      lost.run_end / volume.format.sector_size - 1,
	      lost.run_start, lost.run_end - 1);
}

static void note_lost_sector(u64 position, bool wrong_tag)
{
	if (position != lost.run_end || wrong_tag != lost.run_has_wrong_tags) {
		list_lost_run();
		lost.run_start = position;
		lost.run_has_wrong_tags = wrong_tag;
	}
	lost.run_end = position + volume.format.sector_size;
	lost.count++;
}

static void read_chunk(size_t len, u64 position, bool skip)
{
	size_t size = volume.format.sector_size;

	if (!volume_read(&volume, chunk, len, position))
		return;

	for (size_t done = 0; done < len; done += size) {
		if (!volume_read(&volume, &chunk[done], size, position + done))
			continue;
		if (!skip)
			errx(STATUS_FAILED,
			     "%s: cannot read sector %" PRIu64 " (--skip-unreadable goes on): %s",
			     volume.device.name, (position + done) / size,
			     explain_read_error(errno));
		note_lost_sector(position + done, errno == EBADMSG);
		memset(&chunk[done], 0, size);
	}
}

static int rescue(const struct options *options)
{
	/* All that can be known is said before the hours of copying. */
	struct findings findings = examine(&volume, options);
	struct file output = open_output(options, findings.size);
	u64 total = findings.size;

	while (output.size < total) {
		size_t len = min_t(u64, total - output.size, sizeof(chunk));

		show_progress(output.size, total);
		read_chunk(len, output.size, options->flags[SKIP_UNREADABLE]);
		write_output(&output, chunk, len);
	}
	close_output(&output);
	clear_progress();

	list_lost_run();
	if (lost.count)
		warnx("%" PRIu64 " unreadable sectors of %u bytes are zeros in the output",
		      lost.count, volume.format.sector_size);
	return findings.cut_off || lost.count ? STATUS_INCOMPLETE : 0;
}

static bool get_secret(const void *context, size_t len, struct secret *secret,
		       struct failure *failure)
{
	const struct options *options = context;

	(void)failure;
	*secret = ask_secret(&options->spec, len);
	check_output_lacks(options, secret, options->spec.keyfile_offset);
	return true;
}

int main(int argc, char **argv)
{
	struct options options;
	const struct unlock_hooks hooks = { get_secret, &options, warnx };

	parse_options(&options, &command, argc, argv);
	check_standard_streams(&options);

	/* Turn these signals into errors with a message. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	atexit(wipe);

	open_device(&volume, &options, false);
	check_output(&options);
	unlock(&volume, &options, &hooks);
	return rescue(&options);
}
