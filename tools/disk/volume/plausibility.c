// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A wrong key or tweak turns a whole sector into noise, so a sector that shows any
 * order was decrypted rightly.  The converse is false: compressed files and sectors
 * that were never written are noise too.  Noise therefore counts against a volume only
 * where order must be, or where other settings bring order out of it.
 */
#include "ext4.h"
#include "plausibility.h"

#define WINDOW		MAX_SECTOR_SIZE	/* a sample; it holds whole sectors of any size */
#define START_SIZE	(1 << 20)
#define DENSE_SIZE	(32 * WINDOW)
#define MAX_STRIDES	512
#define MAX_RIVALS	16
#define MAX_READ_ERRORS	16		/* each may cost a dying disk seconds */
#define MIN_REPEATS	32		/* of order, to make a pattern */

/* A unit of noise has 511 pairs of equal bytes, give or take 23. */
#define MAX_PAIRS_IN_NOISE 768

struct rival {
	struct sector_format format;
	unsigned int wins;	/* units in which only the rival finds order */
	bool differs, loses;
};

struct survey {
	const struct volume *volume;
	struct sector_format format;	/* of what read_window() gives */
	u64 size;
	unsigned int read_errors;
	unsigned int orderly[MAX_KEY_COUNT];	/* units at the dense start, by their turn */
	u64 order_end;			/* of the last window that showed any */
	struct rival rivals[MAX_RIVALS];
	size_t rival_count;

	size_t len;			/* of the current window */
	unsigned int units;		/* a bit for each of its orderly ones */
	u8 plain[WINDOW], rival_plain[WINDOW];
	u8 raw[WINDOW] __aligned(WINDOW);
};

static bool shows_order(const u8 unit[UNIT])
{
	unsigned int pairs = 0, zeros = 0;
	u16 seen[256] = {};

	for (size_t i = 0; i < UNIT; i++) {
		pairs += seen[unit[i]]++;
		zeros = unit[i] ? 0 : zeros + 1;
		if (pairs > MAX_PAIRS_IN_NOISE || zeros == 16)
			return true;
	}
	return false;
}

/* Decrypts the window into @plain, and returns a bit for each unit that shows order. */
static unsigned int find_order(const struct survey *survey, const struct sector_format *format,
			       u8 *plain, u64 position)
{
	size_t len = survey->len - survey->len % format->sector_size;
	unsigned int units = 0;

	memcpy(plain, survey->raw, survey->len);
	if (decrypt_sectors(format, plain, len, position))
		return 0;
	for (size_t i = 0; i < len / UNIT; i++)
		units |= shows_order(&plain[i * UNIT]) << i;
	return units;
}

static bool read_window(struct survey *survey, u64 position)
{
	const struct volume *volume = survey->volume;
	int error;

	if (position >= survey->size || survey->read_errors == MAX_READ_ERRORS)
		return false;
	survey->len = min_t(u64, survey->size - position, WINDOW);
	if (is_half_converted(volume))
		error = volume_read(volume, survey->raw, survey->len, position);
	else
		error = read_at(volume->device.fd, survey->raw, survey->len,
				volume->offset + position);
	survey->read_errors += !!error;
	return !error;
}

/* Returns whether the window around @position could be read and is all noise. */
static bool sample(struct survey *survey, u64 position)
{
	unsigned int ours;

	position -= position % WINDOW;
	if (!read_window(survey, position))
		return false;
	ours = find_order(survey, &survey->format, survey->plain, position);
	survey->units = ours;
	if (ours && position + WINDOW > survey->order_end)
		survey->order_end = position + WINDOW;

	for (size_t i = 0; i < survey->rival_count; i++) {
		struct rival *rival = &survey->rivals[i];
		unsigned int theirs = find_order(survey, &rival->format, survey->rival_plain,
						 position);

		rival->differs |= !!memcmp(survey->plain, survey->rival_plain, survey->len);
		rival->wins += __builtin_popcount(theirs & ~ours);
		rival->loses |= !!(ours & ~theirs);
	}
	return !ours;
}

static struct sector_format *add_rival(struct survey *survey)
{
	struct sector_format *rival = &survey->rivals[survey->rival_count++].format;

	*rival = survey->format;
	return rival;
}

/* The likelier mistakes come first.  A rival that equals the volume does no harm. */
static void list_rivals(struct survey *survey)
{
	const struct volume *volume = survey->volume;
	enum cipher cipher = volume->format.cipher.cipher;

	/* In CBC a wrong IV spoils only one block, which order does not show. */
	if (is_half_converted(volume) || cipher == CIPHER_AES_CBC || cipher == CIPHER_AES_CBC_ESSIV)
		return;
	add_rival(survey)->iv_large_sectors = !volume->format.iv_large_sectors;
	for (enum iv_mode mode = 0; mode < IV_RANDOM; mode++)
		if (mode != volume->format.cipher.iv_mode)
			add_rival(survey)->cipher.iv_mode = mode;
	for (unsigned int size = UNIT; size <= MAX_SECTOR_SIZE; size *= 2) {
		for (int toggle = 0; toggle < 2 && size != volume->format.sector_size; toggle++) {
			struct sector_format *rival = add_rival(survey);

			rival->sector_size = size;
			rival->iv_large_sectors ^= toggle;
		}
	}
	add_rival(survey)->iv_offset = 0;
	add_rival(survey)->iv_offset = volume->offset / UNIT;
}

/* File systems keep their own records near the start, at round positions and at the end. */
static void sample_throughout(struct survey *survey)
{
	u64 stride = DENSE_SIZE;

	while (survey->size / stride > MAX_STRIDES)
		stride *= 2;
	sample(survey, survey->size - 1);
	for (u64 position = stride; position < survey->size; position += stride)
		sample(survey, position);
	for (u64 position = DENSE_SIZE; position < stride; position *= 2)
		sample(survey, position);
	for (u64 position = 0; position < DENSE_SIZE; position += WINDOW) {
		survey->units = 0;
		sample(survey, position);
		for (size_t i = 0; i < WINDOW / UNIT; i++)
			survey->orderly[(position / UNIT + i) % MAX_KEY_COUNT] +=
				survey->units >> i & 1;
	}
}

/* Sectors take their keys in turn.  Is one turn always orderly, and another never? */
static bool order_has_period(const struct survey *survey, unsigned int period)
{
	u64 repeats = min_t(u64, survey->size, DENSE_SIZE) / UNIT / period;
	bool always = false, never = false;

	for (unsigned int turn = 0; turn < period; turn++) {
		unsigned int orderly = 0;

		for (unsigned int i = turn; i < MAX_KEY_COUNT; i += period)
			orderly += survey->orderly[i];
		always |= orderly >= min_t(u64, repeats, MIN_REPEATS);
		never |= !orderly;
	}
	return repeats >= 2 && always && never;
}

/* Every file system and partition table has some order near its start. */
static bool starts_with_noise(struct survey *survey)
{
	u64 end = min_t(u64, survey->size, START_SIZE);
	bool saw_noise = false;

	for (u64 position = 0; position < end; position += WINDOW) {
		if (!read_window(survey, position)) {
			position *= 2;	/* bad sectors come in runs */
			continue;
		}
		if (find_order(survey, &survey->format, survey->plain, position))
			return false;
		saw_noise = true;
	}
	return saw_noise;
}

static bool raise_warning(struct judgement *judgement, enum warning warning)
{
	if (warning >= judgement->warning)
		return false;
	judgement->warning = warning;
	return true;
}

static void judge_file_system(struct survey *survey, struct judgement *judgement)
{
	u64 backups[EXT4_MAX_BACKUPS];
	size_t count;

	if (!read_window(survey, 0) || survey->len < EXT4_SUPERBLOCK_END)
		return;
	find_order(survey, &survey->format, survey->plain, 0);
	judgement->file_system_size = parse_ext4_size(survey->plain);
	count = list_ext4_backups(survey->plain, backups);
	for (size_t i = 0; i < count; i++)
		if (backups[i] < survey->size && sample(survey, backups[i]) &&
		    raise_warning(judgement, WARNING_NOISY_SUPERBLOCK))
			judgement->position = backups[i];
}

static enum warning warning_from(const struct rival *rival)
{
	if (rival->wins)
		return rival->loses ? WARNING_RIVAL_IN_PART : WARNING_RIVAL_IS_BETTER;
	return rival->differs && !rival->loses ? WARNING_RIVAL_IS_AS_GOOD : WARNING_NONE;
}

/* Many rivals get sector 0 right, so among equal warnings the most wins decide. */
static const struct rival *best_rival(const struct survey *survey)
{
	const struct rival *best = survey->rivals;

	for (size_t i = 1; i < survey->rival_count; i++) {
		const struct rival *rival = &survey->rivals[i];

		if (warning_from(rival) < warning_from(best) ||
		    (warning_from(rival) == warning_from(best) && rival->wins > best->wins))
			best = rival;
	}
	return best;
}

struct judgement judge_volume(const struct volume *volume, u64 size)
{
	struct survey survey = {
		.volume = volume,
		.format = is_half_converted(volume) ? PLAINTEXT_FORMAT : volume->format,
		.size = size,
	};
	struct judgement judgement = { .warning = WARNING_NONE };
	bool noisy_start = starts_with_noise(&survey);
	const struct rival *rival;

	list_rivals(&survey);
	judge_file_system(&survey, &judgement);
	sample_throughout(&survey);

	if (noisy_start)
		raise_warning(&judgement, survey.order_end ? WARNING_NOISY_START : WARNING_ONLY_NOISE);
	for (unsigned int period = 2 * volume->format.sector_size / UNIT; period <= MAX_KEY_COUNT;
	     period *= 2)
		if (order_has_period(&survey, period))
			raise_warning(&judgement, WARNING_PERIODIC_NOISE);
	if (!judgement.file_system_size && survey.order_end < size - size / 16)
		judgement.noise_from = survey.order_end;
	rival = best_rival(&survey);
	if (raise_warning(&judgement, warning_from(rival)))
		judgement.rival = rival->format;

	memzero_explicit(&survey, sizeof(survey));
	return judgement;
}
