// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The segments without a "backup-" flag make up the volume, in their order.  Each has the
 * format of "backup-previous" or that of "backup-final".  One may be flagged as the hotzone,
 * of which any sector may be converted already.  The reencrypt keyslot's area says where its
 * old content is safe:
 *
 *	journal		in that area
 *	checksum	in place, in the blocks whose checksums are in that area
 *	datashift	where it is being moved from; for the start, in "backup-moved-segment"
 *	datashift-TYPE	as TYPE for the start, and otherwise as datashift
 */
#include "parse.h"
#include "reencryption.h"

struct walk {
	json_object *metadata, *keyslot, *area;
	struct reencryption *state;
	u64 device_size;
	bool has_hotzone;
};

static bool parse_format(json_object *metadata, int number, struct segment_format *format)
{
	json_object *segment = luks2_entry(metadata, "segments", number);
	u64 sector_size;

	*format = (struct segment_format){ .digest = -1, .sector_size = UNIT };
	if (has_text(segment, "type", "linear"))
		return true;
	if (!has_text(segment, "type", "crypt") || member_of(segment, "integrity") ||
	    !number_of(segment, "sector_size", &sector_size) || !is_sector_size(sector_size) ||
	    !number_of(segment, "iv_tweak", &format->iv_offset))
		return false;
	format->cipher = text_of(segment, "encryption");
	format->digest = digest_of_segment(metadata, number);
	format->sector_size = sector_size;
	return true;
}

/* Whether @part is what @whole is from @position on */
static bool continues(const struct segment_format *whole, const struct segment_format *part,
		      u64 position)
{
	if (!whole->cipher || !part->cipher)
		return whole->cipher == part->cipher;
	return !strcmp(whole->cipher, part->cipher) && whole->digest == part->digest &&
	       whole->sector_size == part->sector_size &&
	       whole->iv_offset + position / UNIT == part->iv_offset;
}

static bool is_aligned(const struct extent *extent, unsigned int size)
{
	return !(extent->position % size) && !(extent->size % size);
}

static bool place_shifted_hotzone(const struct walk *walk, struct extent *extent)
{
	int moved = flagged_segment(walk->metadata, "backup-moved-segment");
	u64 shift;

	extent->kind = EXTENT_OLD;
	if (!extent->position && moved >= 0)
		return number_of(luks2_entry(walk->metadata, "segments", moved), "offset",
				 &extent->source);
	/* A longer step would overwrite its own source. */
	if (!number_of(walk->area, "shift_size", &shift) || shift < extent->size)
		return false;
	extent->source += has_text(walk->keyslot, "direction", "forward") ? shift : -shift;
	return extent->source < MAX_POSITION;
}

/* mystrium-convert's token names the hotzone whose journal it flushed before marking that. */
static bool is_journal_flushed(json_object *metadata, u64 position)
{
	json_object *token = luks2_entry_of_type(metadata, "tokens", CONVERTER_TOKEN);
	u64 flushed;

	return number_of(token, "journal", &flushed) && flushed == position;
}

static bool place_hotzone(const struct walk *walk, struct extent *extent)
{
	const char *type = text_of(walk->area, "type");
	struct reencryption *state = walk->state;
	u64 block_size;

	if (!is_aligned(extent, state->old.sector_size) ||
	    !is_aligned(extent, state->new.sector_size))
		return false;
	state->old.is_used = true;
	if (!strcmp(type, "datashift") || (take_word(&type, "datashift-") && extent->position))
		return place_shifted_hotzone(walk, extent);

	state->new.is_used = true;
	state->in_place = extent->source;
	if (!number_of(walk->area, "offset", &state->area_offset) ||
	    !number_of(walk->area, "size", &state->area_size) || state->area_size > MAX_AREA_SIZE)
		return false;
	if (!strcmp(type, "journal")) {
		extent->kind = EXTENT_JOURNAL;
		extent->source = state->area_offset;
		state->is_journal_flushed = is_journal_flushed(walk->metadata, extent->position);
		return extent->size <= state->area_size;
	}
	if (strcmp(type, "checksum") || !number_of(walk->area, "sector_size", &block_size) ||
	    !is_sector_size(block_size))
		return false;
	extent->kind = EXTENT_CHECKSUMMED;
	state->checksum_hash = text_of(walk->area, "hash");
	state->checksum_block_size = block_size;
	return is_aligned(extent, block_size) && block_size >= state->old.sector_size &&
	       block_size >= state->new.sector_size;
}

static bool is_data_segment(json_object *metadata, int number)
{
	json_object *segment = luks2_entry(metadata, "segments", number);

	return segment && !has_flag(segment, "backup-previous") &&
	       !has_flag(segment, "backup-final") && !has_flag(segment, "backup-moved-segment");
}

/* @extent has its position. */
static bool place_segment(struct walk *walk, int number, struct extent *extent)
{
	json_object *segment = luks2_entry(walk->metadata, "segments", number);
	struct segment_format format, *whole = &walk->state->new;

	if (!parse_format(walk->metadata, number, &format) ||
	    !number_of(segment, "offset", &extent->source))
		return false;
	if (has_text(segment, "size", "dynamic") && !is_data_segment(walk->metadata, number + 1)) {
		extent->size = walk->device_size - min_t(u64, walk->device_size, extent->source);
		extent->size -= extent->size % format.sector_size;
	} else if (!number_of(segment, "size", &extent->size)) {
		return false;
	}

	if (has_flag(segment, "in-reencryption")) {
		bool is_first = !walk->has_hotzone;

		walk->has_hotzone = true;
		return is_first && place_hotzone(walk, extent);
	}
	if (!continues(whole, &format, extent->position)) {
		whole = &walk->state->old;
		extent->kind = EXTENT_OLD;
	}
	whole->is_used = true;
	return continues(whole, &format, extent->position) &&
	       is_aligned(extent, format.sector_size);
}

static bool fail_at(const char *part, const struct device *device, struct failure *failure)
{
	return fail(failure,
		    "%s is in mid-reencryption, and its header's record of %s is damaged or of a kind that this tool lacks: try cryptsetup repair on a copy",
		    device->name, part);
}

bool map_reencryption(json_object *metadata, const struct device *device,
		      struct reencryption *state, struct extent_map *map, struct failure *failure)
{
	json_object *keyslot = luks2_entry_of_type(metadata, "keyslots", "reencrypt");
	struct walk walk = { metadata, keyslot, member_of(keyslot, "area"), state, device->size, false };
	int final = flagged_segment(metadata, "backup-final");

	*state = (struct reencryption){ .is_unprotected = has_text(walk.area, "type", "none") };
	if (!parse_format(metadata, flagged_segment(metadata, "backup-previous"), &state->old) ||
	    !parse_format(metadata, final, &state->new) ||
	    !number_of(luks2_entry(metadata, "segments", final), "offset", &state->offset))
		return fail_at("the old and new formats", device, failure);

	for (int number = 0; is_data_segment(metadata, number); number++) {
		struct extent extent = { .position = state->size, .kind = EXTENT_NEW };

		if (number == LUKS2_MAX_ENTRIES || !place_segment(&walk, number, &extent) ||
		    extent.size >= MAX_POSITION - state->size)
			return fail_at("the segments", device, failure);
		if (extent.size && !map_add(map, extent, failure))
			return false;
		state->size += extent.size;
	}
	for (size_t i = 0; i < map->count; i++)
		if (map->extents[i].kind == EXTENT_JOURNAL ||
		    map->extents[i].kind == EXTENT_CHECKSUMMED)
			state->hotzone = &map->extents[i];
	return state->size ||
	       fail(failure, "%s is cut off: it ends before the volume's first sector", device->name);
}

bool assume_last_step_done(struct reencryption *state, const struct extent_map *map)
{
	for (size_t i = 0; i < map->count; i++)
		if (map->extents[i].kind == EXTENT_OLD)
			return false;
	if (!state->hotzone)
		return false;
	state->hotzone->kind = EXTENT_NEW;
	state->hotzone->source = state->in_place;
	state->hotzone = NULL;
	state->old.is_used = false;
	return true;
}
