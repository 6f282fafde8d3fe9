// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling the user what speaks against the output, and which option may cure it. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli.h"

/* What to change on the command line to get @rival */
static const char *change_to(const struct sector_format *rival, const struct sector_format *format)
{
	const char *large = rival->iv_large_sectors ? "with --iv-large-sectors" :
						      "without --iv-large-sectors";
	bool same_counting = rival->iv_large_sectors == format->iv_large_sectors;
	static char text[80];

	if (rival->sector_size != format->sector_size)
		snprintf(text, sizeof(text), "with --sector-size %u%s%s", rival->sector_size,
			 same_counting ? "" : " and ", same_counting ? "" : large);
	else if (!same_counting)
		return large;
	else if (rival->iv_offset != format->iv_offset)
		snprintf(text, sizeof(text), "with --skip %" PRIu64, rival->iv_offset);
	else
		snprintf(text, sizeof(text), "with a --cipher that ends in -%s",
			 iv_mode_name(rival->cipher.iv_mode));
	return text;
}

static void print_warning(const struct judgement *judgement, const struct volume *volume,
			 const struct options *options)
{
	const char *change = change_to(&judgement->rival, &volume->format);
	const char *cause = options->spec.cipher ? "the key or an option may be wrong" :
			    "the header may be outdated, or another volume's";

	switch (judgement->warning) {
	case WARNING_RIVAL_IS_BETTER:
		if (options->spec.cipher && !options->accept_noise)
			errx(STATUS_FAILED,
			     "sectors that would be noise decrypt %s (--accept-noise goes on)",
			     change);
		/* fall through */
	case WARNING_RIVAL_IN_PART:
		warnx("part of the output looks like noise, but decrypts %s: %s", change, cause);
		break;
	case WARNING_NOISY_SUPERBLOCK:
		warnx("the backup superblock at byte %" PRIu64 " looks like noise: %s, or %s",
		      judgement->position, "a reencryption was not finished", cause);
		break;
	case WARNING_ONLY_NOISE:
		warnx("every sample of the output looks like noise: %s, unless it holds only %s",
		      cause, "random data");
		break;
	case WARNING_NOISY_START:
		warnx("the output starts with what looks like noise: %s", cause);
		break;
	case WARNING_PERIODIC_NOISE:
		if (options->spec.cipher)
			warnx("sectors at regular intervals look like noise: %s",
			      "--cipher may lack a key count, or have too low a one");
		break;
	case WARNING_RIVAL_IS_AS_GOOD:
		if (options->spec.cipher)
			warnx("cannot tell if part of the output is noise: it would differ %s",
			      change);
		break;
	case WARNING_NONE:
		break;
	}
	/* Only the device's own header would have told of a reencryption. */
	if (judgement->warning >= WARNING_PERIODIC_NOISE && judgement->noise_from &&
	    options->spec.header && !volume->has_own_header)
		warnx("cannot tell if the output is right from byte %" PRIu64 " on: %s, or %s",
		      judgement->noise_from, "it looks like noise, so it was never written",
		      "a reencryption was not finished");
}

/*
 * Most headers record no size, so a cut shows only as a file system that does not fit, or as
 * part of a sector.  growpart leaves that too, since it counts in units of 512 bytes.
 */
static bool warn_if_cut_off(const struct volume *volume, u64 present, u64 file_system_size)
{
	const char *name = volume->device.name;
	u64 expected = volume->size ?: file_system_size;

	if (present < expected)
		warnx("%s is cut off: it has %" PRIu64 " of the %s's %" PRIu64 " bytes",
		      name, present, volume->size ? "volume" : "file system", expected);
	else if (present % UNIT)
		warnx("%s is cut off: it ends within a sector", name);
	else if (present % volume->format.sector_size && !expected)
		warnx("%s ends within a sector: cannot tell if it is cut off, or was grown so", name);
	else
		return false;
	return true;
}

struct findings examine(const struct volume *volume, const struct options *options)
{
	u64 present = volume_bytes_present(volume);
	struct findings findings = { .size = present - present % volume->format.sector_size };
	struct judgement judgement = { .warning = WARNING_NONE };

	if (!findings.size)
		errx(STATUS_FAILED, "%s is cut off: it ends before the volume's first sector",
		     volume->device.name);
	/* Tags tell of every sector whether it is right. */
	if (!has_tags(volume)) {
		judgement = judge_volume(volume, findings.size);
		print_warning(&judgement, volume, options);
	}
	findings.warning = judgement.warning;
	findings.cut_off = warn_if_cut_off(volume, present, judgement.file_system_size);
	return findings;
}
