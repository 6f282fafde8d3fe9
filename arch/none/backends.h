/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any CPU or kernel that has only the portable C. */
#define BACKENDS(...)
