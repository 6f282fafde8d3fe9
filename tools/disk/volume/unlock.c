// SPDX-License-Identifier: GPL-2.0-or-later
/* From a header or a user's settings to a volume's layout and key, with libcryptsetup. */
#include <unistd.h>

#include "hotzone.h"
#include "luks1.h"
#include "luks2.h"
#include "parse.h"
#include "plain_key.h"
#include "stamped.h"
#include "unlock.h"

_Static_assert(ANY_KEY_SLOT == CRYPT_ANY_SLOT, "it is passed to libcryptsetup");

#define DEFAULT_LUKS2_HEADER_SIZE (16 << 20)
#define MAX_HMAC_KEY_SIZE 4096	/* no hash has a block of this size */
#define REENCRYPTING (CRYPT_REQUIREMENT_OFFLINE_REENCRYPT | CRYPT_REQUIREMENT_ONLINE_REENCRYPT)
#define TRY_BACKUP "give a backup of it as --header"
#define TRY_CRYPTSETUP "open it with cryptsetup"
#define OFFLINE_REENCRYPTION \
	"in mid-reencryption of a kind that keeps its progress in files; finish that with the cryptsetup that began it"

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

static bool set_cipher(struct job *job, struct sector_format *format, const char *cipher_spec)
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

static bool check_key_size(struct job *job, const struct sector_format *format, size_t len)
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

static bool check_needs_no_tags(struct job *job, const struct sector_format *format)
{
	const struct cipher_spec *cipher = &format->cipher;

	return (!traits_of(cipher->cipher)->authenticates && cipher->iv_mode != IV_RANDOM) ||
	       fail(job->failure, "%s: the cipher is %s, which needs integrity tags and a LUKS2 header",
		    job->spec->device, job->cipher_spec);
}

static bool set_keys(struct job *job)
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

static bool get_secret(struct job *job, size_t len, struct secret *secret)
{
	return job->hooks->get_secret(job->hooks->context, len, secret, job->failure);
}

/* Plain volumes */

static bool unlock_plain(struct job *job)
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

/* LUKS volumes */

static bool is_luks1(struct crypt_device *cd)
{
	return !strcmp(crypt_get_type(cd), CRYPT_LUKS1);
}

static bool is_volume_key(struct crypt_device *cd, const struct secret *key)
{
	return !crypt_volume_key_verify(cd, key->data, key->len);
}

/* libcryptsetup gives -EIO or -EINVAL for a short file, depending on where it ends. */
static const char *header_fault(const struct device *file, int error)
{
	bool may_be_cut_off = file->size < DEFAULT_LUKS2_HEADER_SIZE;

	if (file->size < MAX_SECTOR_SIZE)
		return "it is cut off, or too short to have one";
	if (error != -EINVAL && !(error == -EIO && may_be_cut_off))
		return strerror(-error);
	if (starts_as_luks1_in_reencryption(file))
		return "it is " OFFLINE_REENCRYPTION;
	if (!starts_as_luks(file))
		return "no LUKS header is there; see --header and --cipher";
	return may_be_cut_off ? "it is cut off or damaged" : "it is damaged; see --header";
}

static bool load_header(struct job *job)
{
	const char *data = job->spec->header ? job->spec->device : NULL, *fault;
	const char *path = job->header_copy[0] ? job->header_copy : job->header;
	int error = crypt_init_data_device(&job->cd, path, data) ?:
		    crypt_load(job->cd, CRYPT_LUKS, NULL);
	struct device file;

	if (!error)
		return true;
	if (!device_from_path(&file, job->header, false, job->failure))
		return false;
	fault = header_fault(&file, error);
	close(file.fd);
	return fail(job->failure, "%s: cannot load the header: %s", job->header, fault);
}

static bool load_luks2_metadata(struct job *job, uint32_t *required)
{
	const char *text;

	if (crypt_persistent_flags_get(job->cd, CRYPT_FLAGS_REQUIREMENTS, required))
		return fail(job->failure, "%s: cannot read the header's requirements: " TRY_BACKUP,
			    job->header);
	if (*required & CRYPT_REQUIREMENT_OFFLINE_REENCRYPT)
		return fail(job->failure, "%s is " OFFLINE_REENCRYPTION, job->spec->device);
	if (*required & ~CRYPT_REQUIREMENT_ONLINE_REENCRYPT)
		return fail(job->failure, "%s: the header requires a feature that this tool lacks: " TRY_CRYPTSETUP,
			    job->header);
	if (!crypt_dump_json(job->cd, &text, 0))
		job->metadata = json_tokener_parse(text);
	return job->metadata ||
	       fail(job->failure, "%s: cannot read the header's metadata: " TRY_BACKUP, job->header);
}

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

static bool set_offset(struct job *job, u64 offset)
{
	job->volume->offset = offset;
	return offset || job->spec->header ||
	       fail(job->failure, "%s is a detached header: give it as --header", job->header);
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

/* Sets of keyslots have a bit for each. */
static u32 luks1_keyslots(struct crypt_device *cd)
{
	u32 keyslots = 0;

	for (int slot = 0; slot < LUKS1_KEYSLOTS; slot++)
		keyslots |= (crypt_keyslot_status(cd, slot) >= CRYPT_SLOT_ACTIVE) << slot;
	return keyslots;
}

/* An unbound keyslot would open, and give a key that is not the volume's. */
static bool check_chosen_keyslot(struct job *job, u32 keyslots)
{
	int slot = job->spec->key_slot;

	return slot == ANY_KEY_SLOT || keyslots >> slot & 1 ||
	       fail(job->failure, "%s: keyslot %d does not hold the volume's key",
		    job->header, slot);
}

/* Make room for the key that @keyslots hold, if it suits @format. */
static bool prepare_key(struct job *job, const struct sector_format *format, u32 keyslots,
			struct secret *key)
{
	int len = keyslots ? crypt_keyslot_get_key_size(job->cd, __builtin_ctz(keyslots)) : 0;

	if (len <= 0)
		return fail(job->failure, "%s: no keyslot is left; only --volume-key-file can help",
			    job->header);
	return check_key_size(job, format, len) && secret_alloc(key, len, job->failure);
}

/* The first call asks for the passphrase.  --key-slot narrows the search for its own key. */
static bool open_keyslot(struct job *job, u32 keyslots, struct secret *key, const char *which)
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

static bool take_volume_key(struct job *job)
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

static bool unlock_at_rest(struct job *job)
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

/* LUKS2 volumes in reencryption */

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

static bool unlock_in_reencryption(struct job *job)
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

static bool unlock_luks(struct job *job)
{
	uint32_t required = 0;

	if (!load_header(job) || (!is_luks1(job->cd) && !load_luks2_metadata(job, &required)))
		return false;
	return required ? unlock_in_reencryption(job) : unlock_at_rest(job);
}

/* What the device itself says */

static void log_nothing(int level, const char *message, void *unused)
{
	(void)level, (void)message, (void)unused;
}

static void log_debug(int level, const char *message, void *hooks)
{
	if (level == CRYPT_LOG_DEBUG)
		((struct unlock_hooks *)hooks)->warn("debug: %.*s", (int)strcspn(message, "\n"),
						     message);
}

static const char reencrypting[] = "is in mid-reencryption";

/*
 * A header on the device is a witness against a backup or against options.  It is no
 * judge: it may be what a luksFormat by mistake left, or a reencryption that never began.
 */
static const char *own_header_objection(struct job *job)
{
	struct volume *volume = job->volume;
	const char *objection = NULL;
	struct crypt_device *cd;
	uint32_t required;

	if (starts_as_luks1_in_reencryption(&volume->device))
		return reencrypting;
	if (crypt_init(&cd, volume->device.name))
		return NULL;
	crypt_set_log_callback(cd, log_debug, (void *)job->hooks);
	volume->has_own_header = !crypt_load(cd, CRYPT_LUKS, NULL);
	if (!volume->has_own_header)
		objection = NULL;
	else if (!is_luks1(cd) &&
		 !crypt_persistent_flags_get(cd, CRYPT_FLAGS_REQUIREMENTS, &required) &&
		 required & REENCRYPTING)
		objection = reencrypting;
	else if (is_half_converted(volume))
		objection = "shows no reencryption";
	else if (!is_volume_key(cd, &job->key))
		objection = "has another key";
	else if (crypt_get_data_offset(cd) * UNIT != volume->offset)
		objection = "has another data offset";
	crypt_free(cd);
	return objection;
}

static bool unlock_under_log(struct job *job, const struct stamp *stamp)
{
	int fd = -1;
	bool done;

	if (!job->spec->header) {
		fd = unstamped_header(&job->volume->device, job->failure);
		if (fd < 0)
			return false;
		snprintf(job->header_copy, sizeof(job->header_copy), "/proc/self/fd/%d", fd);
	}
	done = unlock_luks(job) && overlay_volume_log(job->volume, stamp, job->hooks, job->failure);
	if (fd >= 0)
		close(fd);
	return done;
}

/* A stamp says where the data is, unless the user's options do. */
static bool unlock_device(struct job *job)
{
	const struct volume_spec *spec = job->spec;
	struct volume *volume = job->volume;
	struct stamp stamp = find_stamp(&volume->device);
	const char *objection = NULL;

	volume->is_reencrypting = stamp.kind != STAMP_NONE;
	if (stamp.kind == STAMP_LOG && spec->header)
		return fail(job->failure, "%s is half converted, and not yet encrypted: %s",
			    spec->device, "leave out --header");
	if (stamp.kind == STAMP_VOLUME_LOG && !spec->cipher)
		return unlock_under_log(job, &stamp);
	if (stamp.kind != STAMP_NONE && !spec->cipher && !(stamp.kind == STAMP_HEADER && spec->header))
		return open_stamped(volume, &stamp, job->hooks, job->failure);

	if (spec->cipher ? !unlock_plain(job) || !set_keys(job) : !unlock_luks(job))
		return false;
	if ((spec->cipher || spec->header) && stamp.kind == STAMP_NONE)
		objection = own_header_objection(job);
	volume->is_disputed = objection;
	volume->is_reencrypting |= objection == reencrypting;
	if (objection)
		job->hooks->warn("the header on %s %s: if it is right, the output is wrong in %s",
				 spec->device, objection, "part or whole");
	return true;
}

/* By default libcryptsetup writes to standard output, which may be taken. */
static void log_message(int level, const char *message, void *hooks)
{
	if (level == CRYPT_LOG_ERROR)
		((struct unlock_hooks *)hooks)->warn("%.*s", (int)strcspn(message, "\n"), message);
	log_debug(level, message, hooks);
}

bool unlock_volume(struct volume *volume, const struct volume_spec *spec,
		   const struct unlock_hooks *hooks, struct failure *failure)
{
	struct job job = {
		.volume = volume, .spec = spec, .hooks = hooks, .failure = failure,
		.header = spec->header ?: spec->device,
	};
	bool done;

	crypt_set_log_callback(NULL, log_message, (void *)hooks);
	crypt_set_debug_level(spec->debug ? CRYPT_DEBUG_ALL : CRYPT_DEBUG_NONE);
	/* Locks need root.  Without them the library also never repairs a header. */
	crypt_metadata_locking(NULL, 0);

	done = unlock_device(&job);

	secret_free(&job.passphrase);
	secret_free(&job.key);
	secret_free(&job.old_key);
	json_object_put(job.metadata);
	crypt_free(job.cd);
	crypt_set_log_callback(NULL, log_nothing, NULL);
	return done;
}
