// SPDX-License-Identifier: GPL-2.0-only
/* From a header or a user's settings to a volume's layout and key, with libcryptsetup. */
#include <json-c/json.h>
#include <unistd.h>

#include "luks1.h"
#include "parse.h"
#include "plain_key.h"
#include "tags.h"

_Static_assert(ANY_KEY_SLOT == CRYPT_ANY_SLOT, "it is passed to libcryptsetup");

#define DEFAULT_LUKS2_HEADER_SIZE (16 << 20)
#define REENCRYPTING (CRYPT_REQUIREMENT_OFFLINE_REENCRYPT | CRYPT_REQUIREMENT_ONLINE_REENCRYPT)
#define MID_REENCRYPTION \
	"in mid-reencryption; finish that with what began it, mystrium-convert or cryptsetup reencrypt"

/* One unlocking.  unlock_volume() frees the last three, however it ends. */
struct job {
	struct volume *volume;
	const struct volume_spec *spec;
	const struct unlock_hooks *hooks;
	struct failure *failure;
	const char *header;	/* the path of that, if there is one */
	char spelling[128];	/* of the cipher, for messages */
	size_t hmac_key_size;	/* at the end of the volume key */
	struct crypt_device *cd;
	struct secret passphrase, key;
};

static bool set_cipher(struct job *job, const char *spelling)
{
	const char *fault = parse_cipher_spec(spelling, &job->volume->cipher);

	snprintf(job->spelling, sizeof(job->spelling), "%s", spelling);
	return !fault || fail(job->failure, "the cipher is %s, %s", spelling, fault);
}

static bool check_key_size(struct job *job, size_t len)
{
	const struct cipher_spec *cipher = &job->volume->cipher;
	const struct cipher_traits *traits = traits_of(cipher->cipher);

	len -= min_t(size_t, len, job->hmac_key_size);
	return key_size_fits(cipher, len) ||
	       fail(job->failure, "the volume key has %zu bytes, but this cipher's has %u to %u", len,
		    cipher->key_count * traits->min_key_size, cipher->key_count * traits->max_key_size);
}

static bool check_needs_no_tags(struct job *job)
{
	const struct cipher_spec *cipher = &job->volume->cipher;

	return (!traits_of(cipher->cipher)->authenticates && cipher->iv_mode != IV_RANDOM) ||
	       fail(job->failure, "the cipher is %s, which needs integrity tags and a LUKS2 header",
		    job->spelling);
}

static bool set_keys(struct job *job)
{
	struct volume *volume = job->volume;
	size_t len = job->key.len - job->hmac_key_size;

	if (job->hmac_key_size) {
		if (!secret_alloc(&volume->hmac_key, job->hmac_key_size, job->failure))
			return false;
		memcpy(volume->hmac_key.data, job->key.data + len, job->hmac_key_size);
	}
	return volume_set_key(volume, job->key.data, len, job->failure);
}

static bool get_secret(struct job *job, size_t len, struct secret *secret)
{
	return job->hooks->get_secret(job->hooks->context, len, secret, job->failure);
}

/* Plain volumes */

static bool unlock_plain(struct job *job)
{
	const struct volume_spec *spec = job->spec;
	size_t len = spec->key_bits / 8 ?: MYSTRIUM_KEY_MIN;
	const char *hash = spec->hash;

	if (!set_cipher(job, spec->cipher) || !check_needs_no_tags(job))
		return false;
	job->volume->offset = spec->offset * UNIT;
	job->volume->iv_offset = spec->skip;
	job->volume->sector_size = spec->sector_size;
	job->volume->iv_large_sectors = spec->iv_large_sectors;

	if (spec->volume_key_file)
		return get_secret(job, spec->key_bits / 8, &job->key);
	if (!check_key_size(job, len))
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
	       fail(job->failure, "cannot hash the passphrase with %s", hash);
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
		return "it is " MID_REENCRYPTION;
	if (!starts_as_luks(file))
		return "no LUKS header is there; see --header and --cipher";
	return may_be_cut_off ? "it is cut off or damaged" : "it is damaged; see --header";
}

static bool load_header(struct job *job)
{
	const char *data = job->spec->header ? job->spec->device : NULL, *fault;
	int error = crypt_init_data_device(&job->cd, job->header, data) ?:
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

/* Refuse a LUKS2 volume that is more than one run of sectors under one key. */
static bool check_luks2_is_simple(struct job *job)
{
	uint32_t required;

	if (crypt_persistent_flags_get(job->cd, CRYPT_FLAGS_REQUIREMENTS, &required))
		return fail(job->failure, "cannot read the header's requirements");
	if (required & REENCRYPTING)
		return fail(job->failure, "the volume is " MID_REENCRYPTION);
	if (required)
		return fail(job->failure, "the header requires a feature that this tool lacks");
	return true;
}

static const char *json_text(json_object *root, const char *pointer, const char *otherwise)
{
	json_object *field;

	return json_pointer_get(root, pointer, &field) ? otherwise :
							 json_object_get_string(field) ?: otherwise;
}

/* The library has no call for the size, and does not take every capi: spelling apart. */
static bool read_luks2_segment(struct job *job)
{
	json_object *metadata;
	const char *text;
	bool done;

	if (crypt_dump_json(job->cd, &text, 0))
		return fail(job->failure, "cannot read the header's metadata");
	metadata = json_tokener_parse(text);
	/* Mostly the size is "dynamic". */
	if (!parse_number(json_text(metadata, "/segments/0/size", ""), &job->volume->size))
		job->volume->size = 0;
	if (json_text(metadata, "/segments/1", NULL))
		done = fail(job->failure, "the volume has several segments, and this tool reads one");
	else if (strcmp(json_text(metadata, "/segments/0/integrity/journal_encryption", "none"),
			"none"))
		done = fail(job->failure, "the volume's journal is encrypted, which this tool lacks");
	else
		done = set_cipher(job, json_text(metadata, "/segments/0/encryption", "none"));
	json_object_put(metadata);
	return done;
}

static bool read_luks1_cipher(struct job *job)
{
	char spelling[128];

	snprintf(spelling, sizeof(spelling), "%s-%s",
		 crypt_get_cipher(job->cd), crypt_get_cipher_mode(job->cd));
	return set_cipher(job, spelling);
}

static bool read_tags(struct job *job)
{
	struct crypt_params_integrity integrity;

	if (is_luks1(job->cd) || crypt_get_integrity_info(job->cd, &integrity) || !integrity.integrity)
		return check_needs_no_tags(job);
	if (!open_tags(job->volume, integrity.integrity, integrity.tag_size, job->hooks->warn,
		       job->failure))
		return false;
	job->hmac_key_size = job->volume->hmac ? integrity.integrity_key_size : 0;
	return true;
}

static bool read_layout(struct job *job)
{
	struct volume *volume = job->volume;

	if (is_luks1(job->cd) ? !read_luks1_cipher(job) :
				!check_luks2_is_simple(job) || !read_luks2_segment(job))
		return false;
	volume->offset = crypt_get_data_offset(job->cd) * UNIT;
	volume->iv_offset = crypt_get_iv_offset(job->cd);
	volume->sector_size = crypt_get_sector_size(job->cd);
	if (!is_sector_size(volume->sector_size))
		return fail(job->failure, "the header has a sector size of %u", volume->sector_size);
	if (!job->spec->header && !volume->offset)
		return fail(job->failure, "%s is a detached header: give it as --header",
			    job->header);
	return true;
}

/* An unbound keyslot would open, and give a key that is not the volume's. */
static bool check_key_slot(struct job *job, int slot)
{
	crypt_keyslot_info status = crypt_keyslot_status(job->cd, slot);

	return status == CRYPT_SLOT_ACTIVE || status == CRYPT_SLOT_ACTIVE_LAST ||
	       fail(job->failure, "%s: keyslot %d does not hold the volume's key",
		    job->header, slot);
}

static bool open_keyslot(struct job *job)
{
	int len = crypt_get_volume_key_size(job->cd), slot = job->spec->key_slot, result;

	if (len <= 0)
		return fail(job->failure, "%s: no keyslot is left; only --volume-key-file can help",
			    job->header);
	if ((slot != ANY_KEY_SLOT && !check_key_slot(job, slot)) || !check_key_size(job, len) ||
	    !secret_alloc(&job->key, len, job->failure) ||
	    !get_secret(job, job->spec->keyfile_size, &job->passphrase))
		return false;

	if (is_luks1(job->cd)) {
		struct luks1_search search = {
			job->header, job->volume->cipher, slot, job->cd, job->hooks
		};

		result = luks1_find_key(&search, &job->passphrase, &job->key, job->failure);
		if (result)
			return result > 0;
		result = -EPERM;
	} else {
		result = crypt_volume_key_get(job->cd, slot, job->key.data, &job->key.len,
					      job->passphrase.data, job->passphrase.len);
	}
	if (result == -EPERM)
		return fail_wrong_key(job->failure, "wrong passphrase: it opens no keyslot of %s",
				      job->header);
	if (result == -ENOTSUP)
		return fail(job->failure,
			    "%s: a keyslot's cipher is not available here; change it with cryptsetup luksConvertKey --keyslot-cipher aes-xts-plain64 --keyslot-key-size 512",
			    job->header);
	return result >= 0 ||
	       fail(job->failure, "%s: cannot open a keyslot: %s", job->header, strerror(-result));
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

static bool unlock_luks(struct job *job)
{
	return load_header(job) && read_layout(job) && read_tags(job) &&
	       (job->spec->volume_key_file ? take_volume_key(job) : open_keyslot(job));
}

static void log_nothing(int level, const char *message, void *unused)
{
	(void)level, (void)message, (void)unused;
}

static const char reencrypting[] = "is in mid-reencryption";

/*
 * A header on the device is a witness against a backup or against options.  It is no
 * judge: it may be what a luksFormat by mistake left, or a reencryption that never began.
 */
static const char *own_header_objection(struct volume *volume, const struct secret *key)
{
	const char *objection = NULL;
	struct crypt_device *cd;
	uint32_t required;

	if (starts_as_luks1_in_reencryption(&volume->device))
		return reencrypting;
	if (crypt_init(&cd, volume->device.name))
		return NULL;
	crypt_set_log_callback(cd, log_nothing, NULL);
	volume->has_own_header = !crypt_load(cd, CRYPT_LUKS, NULL);
	if (!volume->has_own_header)
		objection = NULL;
	else if (!is_luks1(cd) &&
		 !crypt_persistent_flags_get(cd, CRYPT_FLAGS_REQUIREMENTS, &required) &&
		 required & REENCRYPTING)
		objection = reencrypting;
	else if (!is_volume_key(cd, key))
		objection = "has another key";
	else if (crypt_get_data_offset(cd) * UNIT != volume->offset)
		objection = "has another data offset";
	crypt_free(cd);
	return objection;
}

/* By default libcryptsetup writes to standard output, which may be taken. */
static void log_errors(int level, const char *message, void *hooks)
{
	if (level == CRYPT_LOG_ERROR)
		((struct unlock_hooks *)hooks)->warn("%.*s", (int)strcspn(message, "\n"), message);
}

bool unlock_volume(struct volume *volume, const struct volume_spec *spec,
		   const struct unlock_hooks *hooks, struct failure *failure)
{
	struct job job = {
		.volume = volume, .spec = spec, .hooks = hooks, .failure = failure,
		.header = spec->header ?: spec->device,
	};
	const char *objection = NULL;
	bool done;

	crypt_set_log_callback(NULL, log_errors, (void *)hooks);
	/* Locks need root.  Without them the library also never repairs a header. */
	crypt_metadata_locking(NULL, 0);

	done = (spec->cipher ? unlock_plain(&job) : unlock_luks(&job)) &&
	       check_key_size(&job, job.key.len) && set_keys(&job);
	if (done && (spec->cipher || spec->header))
		objection = own_header_objection(volume, &job.key);
	volume->is_disputed = objection;
	volume->is_reencrypting = objection == reencrypting;
	if (objection)
		hooks->warn("the header on %s %s: if it is right, the output is wrong in %s",
			    spec->device, objection, "part or whole");

	secret_free(&job.passphrase);
	secret_free(&job.key);
	crypt_free(job.cd);
	crypt_set_log_callback(NULL, log_nothing, NULL);
	return done;
}
