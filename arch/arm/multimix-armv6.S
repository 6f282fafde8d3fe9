/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ARMv6's Multimix, for the masks in this folder's order */
#include "backends.h"
#include "../armv6/multimix.S"
