// SPDX-License-Identifier: GPL-2.0-or-later
/* A LUKS volume's key, from a keyslot or from the user's file. */
#include "luks1.h"
#include "luks2.h"
#include "unlock_job.h"

_Static_assert(ANY_KEY_SLOT == CRYPT_ANY_SLOT, "it is passed to libcryptsetup");

/* An unbound keyslot would open, and give a key that is not the volume's. */
bool check_chosen_keyslot(struct job *job, u32 keyslots)
{
	int slot = job->spec->key_slot;

	return slot == ANY_KEY_SLOT || keyslots >> slot & 1 ||
	       fail(job->failure, "%s: keyslot %d does not hold the volume's key",
		    job->header, slot);
}

/* Make room for the key that @keyslots hold, if it suits @format. */
bool prepare_key(struct job *job, const struct sector_format *format, u32 keyslots,
		 struct secret *key)
{
	int len = keyslots ? crypt_keyslot_get_key_size(job->cd, __builtin_ctz(keyslots)) : 0;

	if (len <= 0)
		return fail(job->failure, "%s: no keyslot is left; only --volume-key-file can help",
			    job->header);
	return check_key_size(job, format, len) && secret_alloc(key, len, job->failure);
}

/* The first call asks for the passphrase.  --key-slot narrows the search for its own key. */
bool open_keyslot(struct job *job, u32 keyslots, struct secret *key, const char *which)
{
	int slot = job->spec->key_slot, found;

	if (slot != ANY_KEY_SLOT && keyslots >> slot & 1)
		keyslots = 1U << slot;
	if (!job->passphrase.data && !get_secret(job, job->spec->keyfile_size, &job->passphrase))
		return false;

	if (is_luks1(job->cd)) {
		struct luks1_search search = {
			job->header, job->volume->format.cipher, slot, job->cd, job->hooks
		};

		found = luks1_find_key(&search, &job->passphrase, key, job->failure);
	} else {
		struct luks2_search search = { job->header, job->cd, job->metadata, keyslots };

		found = luks2_find_key(&search, &job->passphrase, key, job->failure);
	}
	if (!found)
		return fail_wrong_key(job->failure, "wrong passphrase: it opens no keyslot of %s%s",
				      job->header, which);
	return found > 0;
}

bool take_volume_key(struct job *job)
{
	int len = crypt_get_volume_key_size(job->cd);

	if (!get_secret(job, 0, &job->key))
		return false;
	/* cryptsetup ignores what follows the key, such as a newline. */
	if (len > 0)
		job->key.len = min_t(size_t, job->key.len, len);
	return is_volume_key(job->cd, &job->key) ||
	       fail_wrong_key(job->failure, "wrong volume key: %s does not match %s",
			      job->spec->volume_key_file, job->header);
}
