// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses how to unlock a volume, by the user's settings and by what the device itself says. */
#include <unistd.h>

#include "luks1.h"
#include "stamped.h"
#include "unlock.h"
#include "unlock_job.h"

#define REENCRYPTING (CRYPT_REQUIREMENT_OFFLINE_REENCRYPT | CRYPT_REQUIREMENT_ONLINE_REENCRYPT)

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
