/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The JSON of a LUKS2 header.  Any object may be NULL, or of the wrong type.  Nothing here
 * does input or output, so that it can be fuzzed.
 */
#ifndef VOLUME_LUKS2_JSON_H
#define VOLUME_LUKS2_JSON_H

#include <json-c/json.h>

#include "../../../port/base.h"

/* Of keyslots, segments, digests and tokens */
#define LUKS2_MAX_ENTRIES 32

json_object *member_of(json_object *object, const char *name);

/* A missing text is empty. */
const char *text_of(json_object *object, const char *name);
bool has_text(json_object *object, const char *name, const char *text);

/* Whether it is a number, and below MAX_POSITION */
bool number_of(json_object *object, const char *name, u64 *number);

bool has_flag(json_object *segment, const char *flag);

/* An entry of a @section, such as "keyslots", by its number or as the first of a @type */
json_object *luks2_entry(json_object *metadata, const char *section, int number);
json_object *luks2_entry_of_type(json_object *metadata, const char *section, const char *type);

/* The number of the first segment with @flag, or -1 */
int flagged_segment(json_object *metadata, const char *flag);

/* A digest stands for a key.  Returns its number, or -1 for a segment of plaintext. */
int digest_of_segment(json_object *metadata, int segment);

/* A bit for each keyslot that holds the key of @digest */
u32 keyslots_of_digest(json_object *metadata, int digest);

#endif /* VOLUME_LUKS2_JSON_H */
