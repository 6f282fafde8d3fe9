// SPDX-License-Identifier: GPL-2.0-or-later
/* A plain volume, whose layout and key come from the user's settings. */
#include "plain_key.h"
#include "unlock_job.h"

bool unlock_plain(struct job *job)
{
	struct sector_format *format = &job->volume->format;
	const struct volume_spec *spec = job->spec;
	size_t len = spec->key_bits / 8 ?: MYSTRIUM_KEY_MIN;
	const char *hash = spec->hash;

	if (!set_cipher(job, format, spec->cipher) || !check_needs_no_tags(job, format))
		return false;
	job->volume->offset = spec->offset * UNIT;
	format->iv_offset = spec->skip;
	format->sector_size = spec->sector_size;
	format->iv_large_sectors = spec->iv_large_sectors;

	if (spec->volume_key_file)
		return get_secret(job, spec->key_bits / 8, &job->key);
	if (!check_key_size(job, format, len))
		return false;
	/* cryptsetup hashes what it reads from standard input, but never a file. */
	if (spec->key_file && strcmp(spec->key_file, "-"))
		hash = "plain";
	if (!hash)
		return fail(job->failure,
			    "give --hash: cryptsetup's default was ripemd160 before 2.7, then sha256");

	/* Of a key file that it does not hash it reads one key, whatever --keyfile-size says. */
	if (!get_secret(job, spec->key_file && is_no_hash(hash) ? len : spec->keyfile_size,
			&job->passphrase) ||
	    !secret_alloc(&job->key, len, job->failure))
		return false;
	return derive_plain_key(hash, &job->passphrase, &job->key) ||
	       fail(job->failure, "cannot hash the passphrase with %s: check --hash", hash);
}
