/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a volume decrypts to what a volume should hold, judged from samples. */
#ifndef VOLUME_PLAUSIBILITY_H
#define VOLUME_PLAUSIBILITY_H

#include "volume.h"

/* The strongest evidence comes first.  A rival is the volume's format with one change. */
enum warning {
	WARNING_RIVAL_IS_BETTER,	/* it decrypts all that the volume does, and more */
	WARNING_RIVAL_IN_PART,	/* each decrypts sectors that the other does not */
	WARNING_NOISY_SUPERBLOCK,	/* the file system has one at @position, but that is noise */
	WARNING_ONLY_NOISE,
	WARNING_NOISY_START,	/* the first mebibyte is noise, but not all the rest */
	WARNING_PERIODIC_NOISE,	/* as when only some of several keys are right */
	WARNING_RIVAL_IS_AS_GOOD,	/* it differs, but only where both give noise */
	WARNING_NONE,		/* which proves nothing about the sectors between the samples */
};

struct judgement {
	enum warning warning;
	struct sector_format rival;
	u64 position;
	u64 noise_from;		/* where a long end starts that nothing vouches for, or 0 */
	u64 file_system_size;	/* 0 if unknown */
};

/* Reads under 4 MiB of the volume's @size bytes, passing over unreadable ones. */
struct judgement judge_volume(const struct volume *volume, u64 size);

#endif /* VOLUME_PLAUSIBILITY_H */
