// SPDX-License-Identifier: GPL-2.0-or-later
/* In the kit this takes the place of functions that it does without. */
#include <stddef.h>

void *absent(void)
{
	return NULL;
}
