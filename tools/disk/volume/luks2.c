// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Left to choose, libcryptsetup would try only the keyslots of the newest key, and none of
 * the priority "ignore".  So each is asked for by its number.
 */
#include "luks2.h"

static int explain(const struct luks2_search *search, int slot, int error, struct failure *failure)
{
	json_object *area = member_of(luks2_entry(search->metadata, "keyslots", slot), "area");

	if (error == -ENOTSUP)
		(void)fail(failure,
			   "%s: a keyslot's cipher is not available here; where the kernel has %s, change it with cryptsetup luksConvertKey --keyslot-cipher aes-xts-plain64 --keyslot-key-size 512",
			   search->path, text_of(area, "encryption"));
	else
		(void)fail(failure, "%s: cannot open keyslot %d: %s", search->path, slot,
			   strerror(-error));
	return -1;
}

int luks2_find_key(const struct luks2_search *search, const struct secret *passphrase,
		   struct secret *key, struct failure *failure)
{
	static const crypt_keyslot_priority order[] = {
		CRYPT_SLOT_PRIORITY_PREFER, CRYPT_SLOT_PRIORITY_NORMAL, CRYPT_SLOT_PRIORITY_IGNORE,
	};
	int found = 0;

	for (size_t turn = 0; turn < ARRAY_SIZE(order); turn++) {
		for (int slot = 0; slot < LUKS2_MAX_ENTRIES; slot++) {
			int result;

			if (!(search->keyslots >> slot & 1) ||
			    crypt_keyslot_get_priority(search->cd, slot) != order[turn])
				continue;
			result = crypt_volume_key_get(search->cd, slot, key->data, &key->len,
						      passphrase->data, passphrase->len);
			if (result >= 0)
				return 1;
			/* One that is unreadable must not hide the others. */
			if (result != -EPERM)
				found = explain(search, slot, result, failure);
		}
	}
	return found;
}
