// SPDX-License-Identifier: GPL-2.0-only
/* Each load loses the least that three allocators give, for a test to find. */
#include <linux/gfp.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

static int __init leaky_init(void)
{
	return kmalloc(1, GFP_KERNEL) && vmalloc(1) && alloc_page(GFP_KERNEL) ? 0 : -ENOMEM;
}

static void __exit leaky_exit(void)
{
}

module_init(leaky_init);
module_exit(leaky_exit);

MODULE_DESCRIPTION("A planted memory leak");
MODULE_LICENSE("GPL");
