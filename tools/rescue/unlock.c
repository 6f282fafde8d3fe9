// SPDX-License-Identifier: GPL-2.0-only
/* From a header or options to a volume's layout and key, with libcryptsetup. */
#include <err.h>
#include <json-c/json.h>
#include <libcryptsetup.h>
#include <stdio.h>

#include "parse.h"

#define DEFAULT_LUKS2_HEADER_SIZE (16 << 20)

static void set_cipher(struct volume *volume, const char *spelling)
{
	if (!parse_cipher(spelling, &volume->iv_64_bits))
		errx(STATUS_FAILED,
		     "the cipher is %s, not Mystrium with plain or plain64 sector numbers",
		     spelling);
}

static void check_key_size(size_t len)
{
	if (len < MYSTRIUM_MIN_KEY_SIZE || len > MYSTRIUM_MAX_KEY_SIZE)
		errx(STATUS_FAILED, "the volume key has %zu bytes, but Mystrium's has 32 to 63",
		     len);
}

/* Plain volumes */

static struct secret hash_passphrase(const struct options *options, size_t len)
{
	struct crypt_params_plain params = { .hash = options->hash };
	struct secret passphrase = get_passphrase(options);
	struct secret key = new_secret(len);
	struct crypt_device *cd;

	/* This formats nothing: a plain volume has no header, and here no device. */
	if (crypt_init(&cd, NULL) ||
	    crypt_format(cd, CRYPT_PLAIN, "mystrium", "cbc-plain", NULL, NULL, len, &params) ||
	    crypt_volume_key_get(cd, CRYPT_ANY_SLOT, key.data, &key.len,
				 passphrase.data, passphrase.len) < 0)
		errx(STATUS_FAILED, "cannot hash the passphrase with %s", options->hash);
	crypt_safe_free(passphrase.data);
	crypt_free(cd);
	return key;
}

static struct secret unlock_plain(struct volume *volume, const struct options *options)
{
	size_t len = options->key_bits / 8 ?: MYSTRIUM_MIN_KEY_SIZE;

	set_cipher(volume, options->cipher);
	volume->offset = options->offset * UNIT;
	volume->iv_offset = options->skip;
	volume->sector_size = options->sector_size;
	volume->iv_large_sectors = options->iv_large_sectors;

	if (options->volume_key_file)
		return read_secret(options->volume_key_file, options->key_bits / 8);
	/* cryptsetup hashes what it reads from standard input, but never a file. */
	if (options->key_file && strcmp(options->key_file, "-"))
		return read_secret(options->key_file, len);
	if (!options->hash)
		errx(STATUS_FAILED,
		     "give --hash: cryptsetup's default was ripemd160 before 2.7, then sha256");
	return hash_passphrase(options, len);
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
	if (required & (CRYPT_REQUIREMENT_OFFLINE_REENCRYPT | CRYPT_REQUIREMENT_ONLINE_REENCRYPT))
		errx(STATUS_FAILED,
		     "the volume is in mid-reencryption; finish it with cryptsetup reencrypt");
	if (required)
		errx(STATUS_FAILED, "the header requires a feature that this tool lacks");
	if (!crypt_get_integrity_info(cd, &integrity) && integrity.integrity)
		errx(STATUS_FAILED, "the volume has integrity tags (%s), which need dm-integrity",
		     integrity.integrity);
}

/* The size that a LUKS2 header records.  Mostly it says "dynamic", and this is 0. */
static u64 luks2_size(struct crypt_device *cd)
{
	json_object *metadata, *size;
	const char *text;
	u64 bytes;

	if (crypt_dump_json(cd, &text, 0))
		errx(STATUS_FAILED, "cannot read the header's metadata");
	metadata = json_tokener_parse(text);
	if (json_pointer_get(metadata, "/segments/0/size", &size) ||
	    !parse_number(json_object_get_string(size) ?: "", &bytes))
		bytes = 0;
	json_object_put(metadata);
	return bytes;
}

static void read_layout(struct crypt_device *cd, struct volume *volume)
{
	char spelling[128];

	if (!is_luks1(cd)) {
		check_luks2_is_simple(cd);
		volume->size = luks2_size(cd);
	}
	snprintf(spelling, sizeof(spelling), "%s-%s",
		 crypt_get_cipher(cd) ?: "none", crypt_get_cipher_mode(cd) ?: "none");
	set_cipher(volume, spelling);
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

static struct secret open_keyslot(struct crypt_device *cd, const char *path,
				  const struct volume *volume, const struct options *options)
{
	struct secret passphrase, key;
	int result;

	if (crypt_get_volume_key_size(cd) <= 0)
		errx(STATUS_FAILED, "%s: no keyslot is left; only --volume-key-file can help",
		     path);
	check_key_size(crypt_get_volume_key_size(cd));
	key = new_secret(crypt_get_volume_key_size(cd));
	passphrase = get_passphrase(options);
	if (is_luks1(cd))
		result = luks1_find_key(path, volume, &passphrase, &key, is_volume_key, cd) ?
			 0 : -EPERM;
	else
		result = crypt_volume_key_get(cd, CRYPT_ANY_SLOT, key.data, &key.len,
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
		key = read_secret(options->volume_key_file, 0);
		if (!is_volume_key(cd, &key))
			errx(STATUS_WRONG_KEY, "wrong volume key: %s does not match %s",
			     options->volume_key_file, path);
	} else {
		key = open_keyslot(cd, path, volume, options);
	}
	crypt_free(cd);
	return key;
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
	struct secret key;

	crypt_set_log_callback(NULL, log_errors, NULL);
	/* Locks need root.  Without them the library also never repairs a header. */
	crypt_metadata_locking(NULL, 0);

	key = options->cipher ? unlock_plain(volume, options) : unlock_luks(volume, options);
	check_key_size(key.len);
	mystrium_setkey(&volume->key, (u8 *)key.data, key.len, simd_available());
	crypt_safe_free(key.data);
}
