/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of unlock_volume().  Each that returns false has filled in the job's failure. */
#ifndef VOLUME_UNLOCK_JOB_H
#define VOLUME_UNLOCK_JOB_H

#include "hooks.h"
#include "luks2_json.h"
#include "volume.h"
#include "volume_spec.h"

#define TRY_BACKUP "give a backup of it as --header"
#define TRY_CRYPTSETUP "open it with cryptsetup"

/* One unlocking.  unlock_volume() frees the last five, however it ends. */
struct job {
	struct volume *volume;
	const struct volume_spec *spec;
	const struct unlock_hooks *hooks;
	struct failure *failure;
	const char *header;	/* the path of that, if there is one */
	char header_copy[32];	/* the path to load it from instead, if not empty */
	char cipher_spec[MAX_CIPHER_NAME];	/* of the cipher, for messages */
	size_t hmac_key_size;	/* at the end of the volume key */
	struct crypt_device *cd;
	json_object *metadata;	/* of LUKS2 */
	struct secret passphrase, key, old_key;
};

static inline bool is_luks1(struct crypt_device *cd)
{
	return !strcmp(crypt_get_type(cd), CRYPT_LUKS1);
}

static inline bool is_volume_key(struct crypt_device *cd, const struct secret *key)
{
	return !crypt_volume_key_verify(cd, key->data, key->len);
}

/* What every kind of volume needs: unlock_job.c */
bool set_cipher(struct job *job, struct sector_format *format, const char *cipher_spec);
bool check_key_size(struct job *job, const struct sector_format *format, size_t len);
bool check_needs_no_tags(struct job *job, const struct sector_format *format);
bool set_keys(struct job *job);
bool get_secret(struct job *job, size_t len, struct secret *secret);
bool set_offset(struct job *job, u64 offset);

/* The keys of a LUKS volume: unlock_keyslots.c.  A set of keyslots has a bit for each. */
bool check_chosen_keyslot(struct job *job, u32 keyslots);
bool prepare_key(struct job *job, const struct sector_format *format, u32 keyslots,
		 struct secret *key);
bool open_keyslot(struct job *job, u32 keyslots, struct secret *key, const char *which);
bool take_volume_key(struct job *job);

/* A file for each kind of volume.  unlock_luks() loads the header, and calls one of the last two. */
bool unlock_plain(struct job *job);
bool unlock_luks(struct job *job);
bool unlock_at_rest(struct job *job);
bool unlock_in_reencryption(struct job *job);

#endif /* VOLUME_UNLOCK_JOB_H */
