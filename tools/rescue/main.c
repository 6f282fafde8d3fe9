// SPDX-License-Identifier: GPL-2.0-only
/* mystrium-rescue: decrypt a volume in user space, a mebibyte at a time. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "rescue.h"

#define MIB (1 << 20)

static struct volume volume;
static _Alignas(MAX_SECTOR_SIZE) u8 chunk[MIB];	/* for O_DIRECT */

/* The sectors that could not be read; the latest run of them is not yet listed. */
static struct {
	u64 count;
	u64 run_start, run_end;		/* in bytes from the volume's start */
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
	warnx("unreadable: sectors %" PRIu64 "-%" PRIu64 ", output bytes %" PRIu64 "-%" PRIu64,
	      lost.run_start / volume.sector_size, lost.run_end / volume.sector_size - 1,
	      lost.run_start, lost.run_end - 1);
}

static void note_lost_sector(u64 position)
{
	if (position != lost.run_end) {
		list_lost_run();
		lost.run_start = position;
	}
	lost.run_end = position + volume.sector_size;
	lost.count++;
}

static void read_chunk(size_t len, u64 position, bool skip)
{
	if (!volume_read(&volume, chunk, len, position))
		return;

	for (size_t done = 0; done < len; done += volume.sector_size) {
		if (!volume_read(&volume, &chunk[done], volume.sector_size, position + done))
			continue;
		if (!skip)
			err(STATUS_FAILED,
			    "%s: cannot read sector %" PRIu64 " (--skip-unreadable goes on)",
			    volume.device.name, (position + done) / volume.sector_size);
		memset(&chunk[done], 0, volume.sector_size);
		note_lost_sector(position + done);
	}
}

/*
 * Most headers record no size, so a cut shows only as half a sector or as a file
 * system that does not fit.
 */
static bool warn_if_cut_off(const char *name, u64 present, u64 file_system_size)
{
	u64 expected = volume.size ?: file_system_size;

	if (present < expected)
		warnx("%s is cut off: it has %" PRIu64 " of the %s's %" PRIu64 " bytes",
		      name, present, volume.size ? "volume" : "file system", expected);
	else if (present % volume.sector_size)
		warnx("%s is cut off: it ends within a sector", name);
	else
		return false;
	return true;
}

static int rescue(const struct options *options)
{
	u64 present = volume_bytes_present(&volume);
	u64 total = present - present % volume.sector_size;
	struct judgement judgement;
	struct file output;
	bool cut_off;

	if (!total)
		errx(STATUS_FAILED, "%s is cut off: it ends before the volume's first sector",
		     volume.device.name);

	/* All that can be known is said before the hours of copying. */
	judgement = judge_volume(&volume, total);
	report_doubt(&judgement, &volume, options);
	cut_off = warn_if_cut_off(volume.device.name, present, judgement.file_system_size);
	output = open_output(options, total);

	while (output.size < total) {
		size_t len = min_t(u64, total - output.size, sizeof(chunk));

		show_progress(output.size, total);
		read_chunk(len, output.size, options->skip_unreadable);
		write_output(&output, chunk, len);
	}
	close_output(&output);
	clear_progress();

	list_lost_run();
	if (lost.count)
		warnx("%" PRIu64 " unreadable sectors of %u bytes are zeros in the output",
		      lost.count, volume.sector_size);
	return cut_off || lost.count ? STATUS_INCOMPLETE : 0;
}

int main(int argc, char **argv)
{
	struct options options;
	const struct unlock_hooks hooks = { get_secret, &options, warnx };
	static struct failure failure;

	parse_options(&options, argc, argv);
	check_standard_streams(&options);

	/* Keep keys out of core dumps, and turn these signals into errors with a message. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	atexit(wipe);

	if (!device_open(&volume.device, options.spec.device, &failure))
		errx(STATUS_FAILED, "%s", failure.message);
	/* Read as a plain volume, a LUKS one would give noise and no error. */
	if (options.spec.cipher && !options.spec.offset && starts_as_luks(&volume.device))
		errx(STATUS_FAILED, "%s has a LUKS header: leave out --cipher, or give --offset",
		     volume.device.name);
	check_output(&options);
	if (!unlock_volume(&volume, &options.spec, &hooks, &failure))
		errx(failure.wrong_key ? STATUS_WRONG_KEY : STATUS_FAILED, "%s", failure.message);
	return rescue(&options);
}
