// SPDX-License-Identifier: GPL-2.0-only
/* From a header or options to a volume's layout and key, with libcryptsetup. */
#include <err.h>
#include <json-c/json.h>
#include <libcryptsetup.h>
#include <stdio.h>
#include <unistd.h>

#include "parse.h"
#include "plain_key.h"
#include "rescue.h"

_Static_assert(ANY_KEY_SLOT == CRYPT_ANY_SLOT, "it is passed to libcryptsetup");

#define DEFAULT_LUKS2_HEADER_SIZE (16 << 20)
#define REENCRYPTING (CRYPT_REQUIREMENT_OFFLINE_REENCRYPT | CRYPT_REQUIREMENT_ONLINE_REENCRYPT)

static void set_cipher(struct volume *volume, const char *spelling)
{
	const char *fault = parse_cipher_spec(spelling, &volume->cipher);

	if (fault)
		errx(STATUS_FAILED, "the cipher is %s, %s", spelling, fault);
}

static void check_key_size(const struct volume *volume, size_t len)
{
	unsigned int count = volume->cipher.key_count;

	if (!key_size_fits(&volume->cipher, len))
		errx(STATUS_FAILED, "the volume key has %zu bytes, but this cipher's has %u to %u",
		     len, count * MYSTRIUM_MIN_KEY_SIZE, count * MYSTRIUM_MAX_KEY_SIZE);
}

static struct secret read_volume_key(const struct options *options, size_t len)
{
	struct secret key = read_secret(options->volume_key_file, 0, len);

	check_output_lacks(options, &key, 0);
	return key;
}

/* Plain volumes */

static struct secret unlock_plain(struct volume *volume, const struct options *options)
{
	size_t len = options->key_bits / 8 ?: MYSTRIUM_MIN_KEY_SIZE;
	const char *hash = options->hash;
	struct secret passphrase, key;

	set_cipher(volume, options->cipher);
	volume->offset = options->offset * UNIT;
	volume->iv_offset = options->skip;
	volume->sector_size = options->sector_size;
	volume->iv_large_sectors = options->iv_large_sectors;

	if (options->volume_key_file)
		return read_volume_key(options, options->key_bits / 8);
	check_key_size(volume, len);
	/* cryptsetup hashes what it reads from standard input, but never a file. */
	if (options->key_file && strcmp(options->key_file, "-"))
		hash = "plain";
	if (!hash)
		errx(STATUS_FAILED,
		     "give --hash: cryptsetup's default was ripemd160 before 2.7, then sha256");

	/* Of a key file that it does not hash it reads one key, whatever --keyfile-size says. */
	passphrase = get_passphrase(options, options->key_file && is_no_hash(hash) ?
					     len : options->keyfile_size);
	key = new_secret(len);
	if (!derive_plain_key(hash, &passphrase, &key))
		errx(STATUS_FAILED, "cannot hash the passphrase with %s", hash);
	crypt_safe_free(passphrase.data);
	return key;
}

/* LUKS volumes */

static bool is_luks1(struct crypt_device *cd)
{
	return !strcmp(crypt_get_type(cd), CRYPT_LUKS1);
}

/* libcryptsetup gives -EIO or -EINVAL for a short file, depending on where it ends. */
static const char *header_fault(const char *path, int error)
{
	struct file file = open_source(path);
	bool may_be_cut_off = file.size < DEFAULT_LUKS2_HEADER_SIZE;

	if (file.size < MAX_SECTOR_SIZE)
		return "it is cut off, or too short to have one";
	if (error != -EINVAL && !(error == -EIO && may_be_cut_off))
		return strerror(-error);
	if (starts_as_luks1_in_reencryption(&file))
		return "it is in mid-reencryption; finish that with cryptsetup reencrypt";
	if (!starts_as_luks(&file))
		return "no LUKS header is there; see --header and --cipher";
	return may_be_cut_off ? "it is cut off or damaged" : "it is damaged; see --header";
}

static struct crypt_device *load_header(const char *path, const struct options *options)
{
	struct crypt_device *cd;
	int error = crypt_init_data_device(&cd, path, options->header ? options->device : NULL);

	if (!error)
		error = crypt_load(cd, CRYPT_LUKS, NULL);
	if (error)
		errx(STATUS_FAILED, "%s: cannot load the header: %s", path,
		     header_fault(path, error));
	return cd;
}

/* Refuse a LUKS2 volume that is more than one run of sectors under one key. */
static void check_luks2_is_simple(struct crypt_device *cd)
{
	struct crypt_params_integrity integrity;
	uint32_t required;

	if (crypt_persistent_flags_get(cd, CRYPT_FLAGS_REQUIREMENTS, &required))
		errx(STATUS_FAILED, "cannot read the header's requirements");
	if (required & REENCRYPTING)
		errx(STATUS_FAILED,
		     "the volume is in mid-reencryption; finish it with cryptsetup reencrypt");
	if (required)
		errx(STATUS_FAILED, "the header requires a feature that this tool lacks");
	if (!crypt_get_integrity_info(cd, &integrity) && integrity.integrity)
		errx(STATUS_FAILED, "the volume has integrity tags (%s), which need dm-integrity",
		     integrity.integrity);
}

/* The library has no call for the size, and does not take every capi: spelling apart. */
static void read_luks2_segment(struct crypt_device *cd, struct volume *volume)
{
	json_object *metadata, *field;
	const char *text;

	if (crypt_dump_json(cd, &text, 0))
		errx(STATUS_FAILED, "cannot read the header's metadata");
	metadata = json_tokener_parse(text);
	if (!json_pointer_get(metadata, "/segments/1", &field))
		errx(STATUS_FAILED, "the volume has several segments, and this tool reads one");
	/* Mostly the size is "dynamic". */
	if (json_pointer_get(metadata, "/segments/0/size", &field) ||
	    !parse_number(json_object_get_string(field) ?: "", &volume->size))
		volume->size = 0;
	if (json_pointer_get(metadata, "/segments/0/encryption", &field))
		field = NULL;
	set_cipher(volume, json_object_get_string(field) ?: "none");
	json_object_put(metadata);
}

static void read_layout(struct crypt_device *cd, struct volume *volume)
{
	char spelling[128];

	if (is_luks1(cd)) {
		snprintf(spelling, sizeof(spelling), "%s-%s",
			 crypt_get_cipher(cd), crypt_get_cipher_mode(cd));
		set_cipher(volume, spelling);
	} else {
		check_luks2_is_simple(cd);
		read_luks2_segment(cd, volume);
	}
	volume->offset = crypt_get_data_offset(cd) * UNIT;
	volume->iv_offset = crypt_get_iv_offset(cd);
	volume->sector_size = crypt_get_sector_size(cd);
	if (!is_sector_size(volume->sector_size))
		errx(STATUS_FAILED, "the header has a sector size of %u", volume->sector_size);
}

static bool is_volume_key(void *cd, const struct secret *key)
{
	return !crypt_volume_key_verify(cd, key->data, key->len);
}

/* An unbound keyslot would open, and give a key that is not the volume's. */
static void check_key_slot(struct crypt_device *cd, const char *path, int slot)
{
	crypt_keyslot_info status = crypt_keyslot_status(cd, slot);

	if (status != CRYPT_SLOT_ACTIVE && status != CRYPT_SLOT_ACTIVE_LAST)
		errx(STATUS_FAILED, "%s: keyslot %d does not hold the volume's key", path, slot);
}

static struct secret open_keyslot(struct crypt_device *cd, const char *path,
				  const struct volume *volume, const struct options *options)
{
	struct secret passphrase, key;
	int result;

	if (crypt_get_volume_key_size(cd) <= 0)
		errx(STATUS_FAILED, "%s: no keyslot is left; only --volume-key-file can help",
		     path);
	if (options->key_slot != ANY_KEY_SLOT)
		check_key_slot(cd, path, options->key_slot);
	check_key_size(volume, crypt_get_volume_key_size(cd));
	key = new_secret(crypt_get_volume_key_size(cd));
	passphrase = get_passphrase(options, options->keyfile_size);
	if (is_luks1(cd))
		result = luks1_find_key(path, &volume->cipher, options->key_slot, &passphrase,
					&key, is_volume_key, cd) ? 0 : -EPERM;
	else
		result = crypt_volume_key_get(cd, options->key_slot, key.data, &key.len,
					      passphrase.data, passphrase.len);
	crypt_safe_free(passphrase.data);

	if (result == -EPERM)
		errx(STATUS_WRONG_KEY, "wrong passphrase: it opens no keyslot of %s", path);
	if (result < 0)
		errx(STATUS_FAILED, "%s: cannot open a keyslot: %s", path, strerror(-result));
	return key;
}

static struct secret unlock_luks(struct volume *volume, const struct options *options)
{
	const char *path = options->header ?: options->device;
	struct crypt_device *cd = load_header(path, options);
	struct secret key;

	read_layout(cd, volume);
	if (!options->header && !volume->offset)
		errx(STATUS_FAILED, "%s is a detached header: give it as --header", path);

	if (options->volume_key_file) {
		key = read_volume_key(options, 0);
		/* cryptsetup ignores what follows the key, such as a newline. */
		if (crypt_get_volume_key_size(cd) > 0)
			key.len = min_t(size_t, key.len, crypt_get_volume_key_size(cd));
		if (!is_volume_key(cd, &key))
			errx(STATUS_WRONG_KEY, "wrong volume key: %s does not match %s",
			     options->volume_key_file, path);
	} else {
		key = open_keyslot(cd, path, volume, options);
	}
	crypt_free(cd);
	return key;
}

static void log_nothing(int level, const char *message, void *unused)
{
	(void)level, (void)message, (void)unused;
}

/*
 * A header on the device is a witness against a backup or against options.  It is no
 * judge: it may be what a luksFormat by mistake left, or a reencryption that never began.
 */
static const char *own_header_objection(const char *device, struct volume *volume,
					const struct secret *key)
{
	static const char reencrypting[] = "is in mid-reencryption";
	struct file file = open_source(device);
	bool spoiled = starts_as_luks1_in_reencryption(&file);
	const char *objection = NULL;
	struct crypt_device *cd;
	uint32_t required;

	close(file.fd);
	if (spoiled)
		return reencrypting;
	if (crypt_init(&cd, device))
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

/* By default libcryptsetup writes to standard output, which may be OUTPUT. */
static void log_errors(int level, const char *message, void *unused)
{
	(void)unused;
	if (level == CRYPT_LOG_ERROR)
		warnx("%.*s", (int)strcspn(message, "\n"), message);
}

void unlock_volume(struct volume *volume, const struct options *options)
{
	const char *objection = NULL;
	struct secret key;

	crypt_set_log_callback(NULL, log_errors, NULL);
	/* Locks need root.  Without them the library also never repairs a header. */
	crypt_metadata_locking(NULL, 0);

	key = options->cipher ? unlock_plain(volume, options) : unlock_luks(volume, options);
	check_key_size(volume, key.len);
	if (options->cipher || options->header)
		objection = own_header_objection(options->device, volume, &key);
	if (objection)
		warnx("the header on %s %s: if it is right, the output is wrong in part or whole",
		      options->device, objection);
	if (!volume_set_key(volume, key.data, key.len))
		errx(STATUS_FAILED, "out of memory");
	crypt_safe_free(key.data);
}
