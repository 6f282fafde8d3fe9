// SPDX-License-Identifier: GPL-2.0-or-later
/* A LUKS volume that has one segment and one key. */
#include "luks1.h"
#include "parse.h"
#include "reencryption.h"
#include "unlock_job.h"

#define MAX_HMAC_KEY_SIZE 4096	/* no hash has a block of this size */

/* The library has no call for the size, and does not take every capi: cipher spec apart. */
static bool read_luks2_segment(struct job *job)
{
	json_object *segment = luks2_entry(job->metadata, "segments", 0);
	json_object *integrity = member_of(segment, "integrity");

	/* Mostly the size is "dynamic". */
	if (!parse_number(text_of(segment, "size"), &job->volume->size))
		job->volume->size = 0;
	if (luks2_entry(job->metadata, "segments", 1))
		return fail(job->failure, "%s has several segments, and this tool reads one: " TRY_CRYPTSETUP,
			    job->spec->device);
	if (integrity && !has_text(integrity, "journal_encryption", "none"))
		return fail(job->failure, "%s has an encrypted journal, which this tool cannot read",
			    job->spec->device);
	if (!has_text(segment, "type", "crypt"))
		return fail(job->failure, "%s: the header describes no encrypted data: " TRY_BACKUP,
			    job->header);
	return set_cipher(job, &job->volume->format, text_of(segment, "encryption"));
}

static bool read_luks1_cipher(struct job *job)
{
	char cipher_spec[128];

	snprintf(cipher_spec, sizeof(cipher_spec), "%s-%s",
		 crypt_get_cipher(job->cd), crypt_get_cipher_mode(job->cd));
	return set_cipher(job, &job->volume->format, cipher_spec);
}

/*
 * Since 2.8, cryptsetup records an HMAC key's size, in bytes, if the user chose one.  An older
 * libcryptsetup ignores that, and reports the hash's @default_size.
 */
static bool read_hmac_key_size(struct job *job, size_t default_size)
{
	json_object *integrity = member_of(luks2_entry(job->metadata, "segments", 0), "integrity");
	u64 size = 0;

	if (member_of(integrity, "key_size") &&
	    (!number_of(integrity, "key_size", &size) || size > MAX_HMAC_KEY_SIZE))
		return fail(job->failure,
			    "%s: the header has an integrity key size of '%s': " TRY_BACKUP,
			    job->header, text_of(integrity, "key_size"));
	job->hmac_key_size = size ?: default_size;
	return true;
}

static bool read_tags(struct job *job)
{
	struct crypt_params_integrity integrity;
	struct volume *volume = job->volume;
	struct tags *tags = &volume->tags;

	if (is_luks1(job->cd) || crypt_get_integrity_info(job->cd, &integrity) || !integrity.integrity)
		return check_needs_no_tags(job, &volume->format);
	*tags = (struct tags){
		.device = &volume->device, .format = &volume->format, .offset = volume->offset,
	};
	if (!open_tags(tags, integrity.integrity, integrity.tag_size, job->hooks->warn, job->failure))
		return false;
	volume->size = min_t(u64, volume->size ?: UINT64_MAX, tags->layout.data_size);
	return !tags->hmac || read_hmac_key_size(job, integrity.integrity_key_size);
}

static bool read_layout(struct job *job)
{
	struct volume *volume = job->volume;

	if (is_luks1(job->cd) ? !read_luks1_cipher(job) : !read_luks2_segment(job))
		return false;
	volume->format.iv_offset = crypt_get_iv_offset(job->cd);
	volume->format.sector_size = crypt_get_sector_size(job->cd);
	if (!is_sector_size(volume->format.sector_size))
		return fail(job->failure, "%s: the header has a sector size of %u: " TRY_BACKUP,
			    job->header, volume->format.sector_size);
	return set_offset(job, crypt_get_data_offset(job->cd) * UNIT);
}

static u32 luks1_keyslots(struct crypt_device *cd)
{
	u32 keyslots = 0;

	for (int slot = 0; slot < LUKS1_KEYSLOTS; slot++)
		keyslots |= (crypt_keyslot_status(cd, slot) >= CRYPT_SLOT_ACTIVE) << slot;
	return keyslots;
}

bool unlock_at_rest(struct job *job)
{
	u32 keyslots = is_luks1(job->cd) ? luks1_keyslots(job->cd) :
		       keyslots_of_digest(job->metadata, digest_of_segment(job->metadata, 0));

	if (luks2_entry_of_type(job->metadata, "tokens", CONVERTER_TOKEN))
		job->volume->is_reencrypting = true;
	if (!read_layout(job) || !read_tags(job))
		return false;
	if (job->spec->volume_key_file)
		return take_volume_key(job) && set_keys(job);
	return prepare_key(job, &job->volume->format, keyslots, &job->key) &&
	       check_chosen_keyslot(job, keyslots) && open_keyslot(job, keyslots, &job->key, "") &&
	       set_keys(job);
}
