// SPDX-License-Identifier: GPL-2.0-only
/* In the kit this takes the place of each function of libdevmapper, where 0 means a failure. */
#include <stddef.h>

void *no_device_mapper(void)
{
	return NULL;
}
