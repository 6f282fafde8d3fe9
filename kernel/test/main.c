// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks our drivers in ways that AF_ALG cannot, and times any algorithm.
 *
 * All the work is done while the module loads, and the results go to the kernel's
 * log.  The load fails if anything did.  No alias and no other module loads it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "freed.h"
#include "jobs.h"

#define MAX_COUNT 1000000

static char *check;
module_param(check, charp, 0);
MODULE_PARM_DESC(check, "algorithms or drivers to check, with spaces between them");

static unsigned int cases = 1000;
module_param(cases, uint, 0);
MODULE_PARM_DESC(cases, "random requests for each checked driver (default 1000)");

static unsigned int seed;
module_param(seed, uint, 0);
MODULE_PARM_DESC(seed, "repeat the requests of the check that logged this seed");

static char *time;
module_param(time, charp, 0);
MODULE_PARM_DESC(time, "algorithms or drivers to time, with spaces between them");

static unsigned int calls = 10000;
module_param(calls, uint, 0);
MODULE_PARM_DESC(calls, "timed calls in each direction (default 10000)");

static unsigned int size = SZ_4K;
module_param(size, uint, 0);
MODULE_PARM_DESC(size, "bytes in a timed message (default 4096)");

static unsigned int key_size = 32;
module_param(key_size, uint, 0);
MODULE_PARM_DESC(key_size, "bytes in the key of a timed algorithm (default 32)");

static bool __init is_within(const char *name, unsigned int value,
			     unsigned int lowest, unsigned int highest)
{
	if (value >= lowest && value <= highest)
		return true;
	pr_err("%s must be from %u to %u, not %u\n", name, lowest, highest, value);
	return false;
}

static int __init check_one(const char *name)
{
	return check_driver(name, cases, seed);
}

static int __init time_one(const char *name)
{
	return time_driver(name, calls, size, key_size);
}

static bool __init has_names(const char *names)
{
	return names && *skip_spaces(names);
}

/* Go on after an error, so that the log has every result.  Return the first. */
static int __init run_jobs(const char *names, int (*job)(const char *name))
{
	char **list = argv_split(GFP_KERNEL, names, NULL);
	int first_err = 0, err = 0;

	if (!list)
		return -ENOMEM;
	for (char **name = list; *name && err != -EINTR; name++) {
		err = job(*name);
		first_err = first_err ?: err;
	}
	argv_free(list);
	return first_err;
}

static int __init mystrium_test_init(void)
{
	int err = 0;

	if (!has_names(check) && !has_names(time)) {
		pr_err("nothing to do: give check=NAME or time=NAME\n");
		return -EINVAL;
	}
	if (!is_within("cases", cases, 1, MAX_COUNT) || !is_within("calls", calls, 1, MAX_COUNT) ||
	    !is_within("size", size, 1, SZ_1M) || !is_within("key_size", key_size, 0, MAX_KEY_SIZE))
		return -EINVAL;

	if (has_names(check)) {
		while (!seed)
			seed = get_random_u32();
		pr_info("seed=%u cases=%u\n", seed, cases);
		freed_watch_start();
		err = run_jobs(check, check_one);
		freed_watch_stop();
	}
	if (!err && has_names(time))
		err = run_jobs(time, time_one);
	return err;
}

static void __exit mystrium_test_exit(void)
{
}

module_init(mystrium_test_init);
module_exit(mystrium_test_exit);

MODULE_DESCRIPTION("Checks of Mystrium's drivers, and timing of any algorithm");
MODULE_LICENSE("GPL");
