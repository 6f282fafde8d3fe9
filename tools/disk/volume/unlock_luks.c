// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads a LUKS header with libcryptsetup, or says what is wrong with it. */
#include <unistd.h>

#include "luks1.h"
#include "unlock_job.h"

#define DEFAULT_LUKS2_HEADER_SIZE (16 << 20)
#define OFFLINE_REENCRYPTION \
	"in mid-reencryption of a kind that keeps its progress in files; finish that with the cryptsetup that began it"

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

bool unlock_luks(struct job *job)
{
	uint32_t required = 0;

	if (!load_header(job) || (!is_luks1(job->cd) && !load_luks2_metadata(job, &required)))
		return false;
	return required ? unlock_in_reencryption(job) : unlock_at_rest(job);
}
