// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks a cipher, a key and an offset, and gives them to the volume. */
#include "unlock_job.h"

bool set_cipher(struct job *job, struct sector_format *format, const char *cipher_spec)
{
	const char *fault = parse_cipher_spec(cipher_spec, &format->cipher);

	snprintf(job->cipher_spec, sizeof(job->cipher_spec), "%s", cipher_spec);
	if (format == &job->volume->format)
		snprintf(job->volume->cipher_name, sizeof(job->volume->cipher_name), "%s",
			 cipher_spec);
	if (fault && job->volume->is_reencrypting && job->cd)
		return fail(job->failure,
			    "part of the volume has the cipher %s, %s. Copy the disk with ddrescue, and finish the conversion on the copy",
			    cipher_spec, fault);
	return !fault || fail(job->failure, "%s: the cipher is %s, %s", job->spec->device,
			      cipher_spec, fault);
}

bool check_key_size(struct job *job, const struct sector_format *format, size_t len)
{
	const struct cipher_spec *cipher = &format->cipher;
	const struct cipher_traits *traits = traits_of(cipher->cipher);
	unsigned int count = cipher->key_count;

	len -= min_t(size_t, len, job->hmac_key_size);
	if (key_size_fits(cipher, len))
		return true;
	if (traits->key_size_step > 1)
		return fail(job->failure,
			    "%s: the volume key has %zu bytes, but for %s this tool takes %u to %u, in steps of %u",
			    job->spec->device, len, job->cipher_spec, count * traits->min_key_size,
			    count * traits->max_key_size, count * traits->key_size_step);
	return fail(job->failure, "%s: the volume key has %zu bytes, but %s takes %u to %u",
		    job->spec->device, len, job->cipher_spec,
		    count * traits->min_key_size, count * traits->max_key_size);
}

bool check_needs_no_tags(struct job *job, const struct sector_format *format)
{
	const struct cipher_spec *cipher = &format->cipher;

	return (!traits_of(cipher->cipher)->authenticates && cipher->iv_mode != IV_RANDOM) ||
	       fail(job->failure, "%s: the cipher is %s, which needs integrity tags and a LUKS2 header",
		    job->spec->device, job->cipher_spec);
}

bool set_keys(struct job *job)
{
	struct volume *volume = job->volume;
	size_t len = job->key.len - job->hmac_key_size;

	if (!check_key_size(job, &volume->format, job->key.len))
		return false;
	if (job->hmac_key_size) {
		if (!secret_alloc(&volume->tags.hmac_key, job->hmac_key_size, job->failure))
			return false;
		memcpy(volume->tags.hmac_key.data, job->key.data + len, job->hmac_key_size);
	}
	return format_set_key(&volume->format, job->key.data, len, job->failure);
}

bool get_secret(struct job *job, size_t len, struct secret *secret)
{
	return job->hooks->get_secret(job->hooks->context, len, secret, job->failure);
}

bool set_offset(struct job *job, u64 offset)
{
	job->volume->offset = offset;
	return offset || job->spec->header ||
	       fail(job->failure, "%s is a detached header: give it as --header", job->header);
}
