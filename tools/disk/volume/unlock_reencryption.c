// SPDX-License-Identifier: GPL-2.0-or-later
/* A LUKS2 volume in mid-reencryption, which has an old and a new format. */
#include "hotzone.h"
#include "unlock_job.h"

/* After the last step the old key is gone, and before the first the new one need not be there. */
static bool needs_key(const struct segment_format *named)
{
	return named->cipher && named->is_used;
}

static bool prepare_format(struct job *job, const struct segment_format *named,
			   struct sector_format *format, struct secret *key)
{
	*format = (struct sector_format){
		.is_plaintext = !named->cipher,
		.sector_size = named->sector_size,
		.iv_offset = named->iv_offset,
	};
	if (!needs_key(named))
		return true;
	return set_cipher(job, format, named->cipher) && check_needs_no_tags(job, format) &&
	       (job->spec->volume_key_file ||
		prepare_key(job, format, keyslots_of_digest(job->metadata, named->digest), key));
}

static bool open_both_keyslots(struct job *job, struct reencryption *state)
{
	u32 old = keyslots_of_digest(job->metadata, state->old.digest);
	u32 new = keyslots_of_digest(job->metadata, state->new.digest);

	if (!check_chosen_keyslot(job, old | new) ||
	    (needs_key(&state->new) && !open_keyslot(job, new, &job->key, " with the new key")))
		return false;
	if (!needs_key(&state->old) || open_keyslot(job, old, &job->old_key, " with the old key"))
		return true;
	/* Recovering the last step, libcryptsetup wipes the old keyslots before it commits. */
	if (!job->failure->wrong_key || !needs_key(&state->new) ||
	    !assume_last_step_done(state, &job->volume->map))
		return false;
	job->failure->wrong_key = false;
	job->hooks->warn("%s: the passphrase opens no keyslot of the old key, which only the last step needs: unless that step was completed, part of the output is noise",
			 job->header);
	return true;
}

/* libcryptsetup verifies only the new key. */
static bool take_new_volume_key(struct job *job, const struct reencryption *state)
{
	if (needs_key(&state->old) && state->old.digest != state->new.digest)
		return fail(job->failure,
			    "%s is in mid-reencryption, and needs its old key too: give a passphrase, not --volume-key-file",
			    job->header);
	return !state->new.cipher || take_volume_key(job);
}

static bool key_format(struct job *job, const struct segment_format *named,
		       struct sector_format *format, const struct secret *key)
{
	return !needs_key(named) || (check_key_size(job, format, key->len) &&
				     format_set_key(format, key->data, key->len, job->failure));
}

bool unlock_in_reencryption(struct job *job)
{
	bool has_volume_key = job->spec->volume_key_file;
	struct volume *volume = job->volume;
	struct reencryption state;
	json_object *earlier;

	volume->is_reencrypting = true;
	volume->header = volume->device;
	if (job->spec->header && !device_from_path(&volume->header, job->header, false, job->failure))
		return false;
	earlier = flagged_segment(job->metadata, "in-reencryption") < 0 ? NULL :
		  metadata_before_hotzone(&volume->header);
	if (earlier) {
		json_object_put(job->metadata);
		job->metadata = earlier;
	}
	if (!map_reencryption(job->metadata, &volume->device, &state, &volume->map, job->failure) ||
	    !set_offset(job, state.offset))
		return false;
	volume->size = state.size;
	if (state.is_unprotected)
		job->hooks->warn("%s is being reencrypted without resilience: %s", job->spec->device,
				 "if that was cut short, part of the output is noise");

	return prepare_format(job, &state.new, &volume->format, &job->key) &&
	       prepare_format(job, &state.old, &volume->old_format, &job->old_key) &&
	       (has_volume_key ? take_new_volume_key(job, &state) : open_both_keyslots(job, &state)) &&
	       key_format(job, &state.new, &volume->format, &job->key) &&
	       key_format(job, &state.old, &volume->old_format,
			  has_volume_key ? &job->key : &job->old_key) &&
	       (!state.hotzone || open_hotzone(volume, &state, job->failure));
}
