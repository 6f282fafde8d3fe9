// SPDX-License-Identifier: GPL-2.0-or-later
#include "extent_map.h"
#include "luks2_json.h"
#include "parse.h"

json_object *member_of(json_object *object, const char *name)
{
	json_object *member;

	return json_object_object_get_ex(object, name, &member) ? member : NULL;
}

const char *text_of(json_object *object, const char *name)
{
	return json_object_get_string(member_of(object, name)) ?: "";
}

bool has_text(json_object *object, const char *name, const char *text)
{
	return !strcmp(text_of(object, name), text);
}

bool number_of(json_object *object, const char *name, u64 *number)
{
	return parse_number(text_of(object, name), number) && *number < MAX_POSITION;
}

static bool lists(json_object *object, const char *name, const char *text)
{
	json_object *list = member_of(object, name);

	if (!json_object_is_type(list, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(list); i++)
		if (!strcmp(json_object_get_string(json_object_array_get_idx(list, i)) ?: "", text))
			return true;
	return false;
}

static bool lists_number(json_object *object, const char *name, int number)
{
	char text[12];

	snprintf(text, sizeof(text), "%d", number);
	return lists(object, name, text);
}

bool has_flag(json_object *segment, const char *flag)
{
	return lists(segment, "flags", flag);
}

json_object *luks2_entry(json_object *metadata, const char *section, int number)
{
	char name[12];

	snprintf(name, sizeof(name), "%d", number);
	return number < 0 ? NULL : member_of(member_of(metadata, section), name);
}

json_object *luks2_entry_of_type(json_object *metadata, const char *section, const char *type)
{
	for (int i = 0; i < LUKS2_MAX_ENTRIES; i++)
		if (has_text(luks2_entry(metadata, section, i), "type", type))
			return luks2_entry(metadata, section, i);
	return NULL;
}

int flagged_segment(json_object *metadata, const char *flag)
{
	for (int i = 0; i < LUKS2_MAX_ENTRIES; i++)
		if (has_flag(luks2_entry(metadata, "segments", i), flag))
			return i;
	return -1;
}

int digest_of_segment(json_object *metadata, int segment)
{
	for (int i = 0; i < LUKS2_MAX_ENTRIES; i++)
		if (lists_number(luks2_entry(metadata, "digests", i), "segments", segment))
			return i;
	return -1;
}

u32 keyslots_of_digest(json_object *metadata, int digest)
{
	u32 keyslots = 0;

	for (int i = 0; i < LUKS2_MAX_ENTRIES; i++)
		if (lists_number(luks2_entry(metadata, "digests", digest), "keyslots", i) &&
		    has_text(luks2_entry(metadata, "keyslots", i), "type", "luks2"))
			keyslots |= 1U << i;
	return keyslots;
}
