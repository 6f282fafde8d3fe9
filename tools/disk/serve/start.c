// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options to a volume that is safe to serve. */
#include <err.h>
#include <sys/prctl.h>

#include "serve.h"

static bool get_secret(const void *spec, size_t len, struct secret *secret, struct failure *failure)
{
	(void)failure;
	*secret = ask_secret(spec, len);
	return true;
}

/* Only a volume's own header vouches for the key and the layout. */
static void check_writing(const struct volume *volume, const struct options *options,
			  const struct findings *findings, const struct write_options *write)
{
	if (has_tags(volume))
		errx(STATUS_FAILED, "%s does not work on a volume with integrity tags. %s to read %s",
		     write->writing, write->to_read, volume->device.name);
	if (volume->is_reencrypting)
		errx(STATUS_FAILED,
		     "%s does not work on a volume in mid-reencryption. %s to read %s, or first finish with what began that, mystrium-convert or cryptsetup reencrypt; if the disk is failing, do so on a copy (ddrescue)",
		     write->writing, write->to_read, volume->device.name);
	if ((options->spec.cipher || options->spec.header) && !options->accept_noise &&
	    (volume->is_disputed || findings->warning <= WARNING_PERIODIC_NOISE))
		errx(STATUS_FAILED,
		     "writing could destroy the data on %s, since the key or an option may be wrong: look at it %s first (--accept-noise goes on)",
		     volume->device.name, write->reading);
}

u64 start_serving(struct volume *volume, const struct options *options,
		  const struct write_options *write)
{
	const struct unlock_hooks hooks = { get_secret, &options->spec, warnx };
	struct findings findings;

	open_device(volume, options, write);
	if (write)
		claim_image(&volume->device);
	unlock(volume, options, &hooks);
	findings = examine(volume, options);
	if (write)
		check_writing(volume, options, &findings, write);

	/* Below a block device we are part of the way to free memory, and must not wait for that. */
	prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);
	return findings.size;
}
