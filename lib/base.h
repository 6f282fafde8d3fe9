/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel helpers that lib/ is written against, or their stand-ins. */
#ifndef LIB_BASE_H
#define LIB_BASE_H

#ifdef __KERNEL__
#include <crypto/algapi.h>
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/linkage.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/types.h>

#include "../kernel/compat.h"
#else
#include "../userspace/kernel.h"
#endif

#endif /* LIB_BASE_H */
