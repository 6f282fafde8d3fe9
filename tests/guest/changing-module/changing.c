// SPDX-License-Identifier: GPL-2.0-only
/*
 * changing_pages.c for a message in several scatterlist entries, which dm-crypt
 * never sends and AF_ALG copies first.  Loading fails if any message is damaged.
 */
#include <crypto/skcipher.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#define WORDS	2200	/* more than the stored masks cover */
#define STILL	0x61616161
#define ROUNDS	100

static char *driver;
module_param(driver, charp, 0);

/* In each branch of the head, astride two entries, and in whole units of the body */
static const int busy_words[] = { 3, 21, 50, 600, 2000 };
static u32 *source, *result;
static u32 changes;

static int change(void *unused)
{
	while (!kthread_should_stop()) {
		for (int i = 0; i < ARRAY_SIZE(busy_words); i++)
			WRITE_ONCE(source[busy_words[i]], changes);
		WRITE_ONCE(changes, changes + 1);
		cond_resched();
	}
	return 0;
}

static void scatter(struct scatterlist sg[3], void *data, size_t first, size_t second)
{
	sg_init_table(sg, 3);
	sg_set_buf(&sg[0], data, first);
	sg_set_buf(&sg[1], data + first, second);
	sg_set_buf(&sg[2], data + first + second, 4 * WORDS - first - second);
}

static int race(struct skcipher_request *req)
{
	struct scatterlist src[3], dst[3];
	u8 iv[32] = {};

	scatter(src, source, 70, 133);
	scatter(dst, result, 1000, 4001);
	for (int raced = 0; raced < ROUNDS; cond_resched()) {
		u32 before = READ_ONCE(changes);
		int err;

		skcipher_request_set_crypt(req, src, dst, 4 * WORDS, iv);
		err = crypto_skcipher_encrypt(req);
		raced += READ_ONCE(changes) != before;
		skcipher_request_set_crypt(req, dst, dst, 4 * WORDS, iv);
		err = err ?: crypto_skcipher_decrypt(req);
		if (err)
			return err;

		for (int i = 0; i < ARRAY_SIZE(busy_words); i++)
			result[busy_words[i]] = STILL;
		if (memchr_inv(result, (u8)STILL, 4 * WORDS))
			return -EBADMSG;
	}
	return 0;
}

static int __init changing_init(void)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(driver, 0, 0);
	struct skcipher_request *req;
	struct task_struct *changer;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	req = skcipher_request_alloc(tfm, GFP_KERNEL | __GFP_NOFAIL);
	source = kmalloc(2 * 4 * WORDS, GFP_KERNEL);
	err = source ? 0 : -ENOMEM;
	if (!err) {
		result = source + WORDS;
		memset32(source, STILL, WORDS);
		skcipher_request_set_callback(req, 0, NULL, NULL);
		err = crypto_skcipher_setkey(tfm, (u8 *)source, 32);
	}
	if (!err) {
		changer = kthread_run(change, NULL, KBUILD_MODNAME);
		err = PTR_ERR_OR_ZERO(changer);
	}
	if (!err) {
		err = race(req);
		kthread_stop(changer);
	}
	kfree(source);
	skcipher_request_free(req);
	crypto_free_skcipher(tfm);
	return err;
}
module_init(changing_init);

static void __exit changing_exit(void)
{
}
module_exit(changing_exit);

MODULE_DESCRIPTION("Encrypts a scattered message while it changes");
MODULE_LICENSE("GPL");
