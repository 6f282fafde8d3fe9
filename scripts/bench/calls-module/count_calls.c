// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times calls of one algorithm, in a guest whose nanosecond is one instruction.
 * It is for calls.py alone, and is never installed.
 *
 * Reading /proc/count_calls gives "driver NAME", and then for each call
 * "pass OPERATION BYTES NANOSECONDS 0", as icount-guest.c does.
 */
#include <crypto/aead.h>
#include <crypto/blake2s.h>
#include <crypto/hash.h>
#include <crypto/skcipher.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/scatterlist.h>
#include <linux/seq_file.h>

#define PASSES		9
#define MESSAGE_SIZE	4096
#define MAX_TAG_SIZE	32

static char *type = "", *name = "";
static unsigned int key_size;
module_param(type, charp, 0);
module_param(name, charp, 0);
module_param(key_size, uint, 0);

static u8 key[32], iv[32];
static u8 *message;	/* followed by its tag or digest */
static struct scatterlist sg;
static struct crypto_wait wait;

/* Reading the clock twice at the start gives the cost of reading it. */
#define timed(report, operation, call) ({				\
	u64 __before = ktime_get_ns(), __start = ktime_get_ns();	\
	int __err = (call);						\
									\
	seq_printf(report, "pass %s %d %llu 0\n", operation, MESSAGE_SIZE, \
		   ktime_get_ns() - __start - (__start - __before));	\
	__err;								\
})

static void print_driver(struct seq_file *report, struct crypto_tfm *tfm)
{
	seq_printf(report, "driver %s\n", crypto_tfm_alg_driver_name(tfm));
}

static int call_blake2s(void)
{
	blake2s(message + MESSAGE_SIZE, message, NULL, BLAKE2S_HASH_SIZE, MESSAGE_SIZE, 0);
	return 0;
}

/* The kernel has BLAKE2s only as a library function. */
static int count_blake2s(struct seq_file *report)
{
	seq_puts(report, "driver blake2s()\n");
	for (int i = 0; i < PASSES; i++)
		timed(report, "hash", call_blake2s());
	return 0;
}

static int count_shash(struct seq_file *report)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, 0, 0);
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	print_driver(report, crypto_shash_tfm(tfm));
	err = key_size ? crypto_shash_setkey(tfm, key, key_size) : 0;
	for (int i = 0; i < PASSES && !err; i++)
		err = timed(report, "hash", crypto_shash_tfm_digest(tfm, message, MESSAGE_SIZE,
								    message + MESSAGE_SIZE));
	crypto_free_shash(tfm);
	return err;
}

static int call_skcipher(struct skcipher_request *req, int (*crypt)(struct skcipher_request *))
{
	skcipher_request_set_callback(req, 0, crypto_req_done, &wait);
	skcipher_request_set_crypt(req, &sg, &sg, MESSAGE_SIZE, iv);
	return crypto_wait_req(crypt(req), &wait);
}

static int count_skcipher(struct seq_file *report)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(name, 0, 0);
	struct skcipher_request *req;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	print_driver(report, crypto_skcipher_tfm(tfm));
	req = skcipher_request_alloc(tfm, GFP_KERNEL);
	err = req ? crypto_skcipher_setkey(tfm, key, key_size) : -ENOMEM;
	for (int i = 0; i < PASSES && !err; i++)
		err = timed(report, "encrypt", call_skcipher(req, crypto_skcipher_encrypt)) ?:
		      timed(report, "decrypt", call_skcipher(req, crypto_skcipher_decrypt));
	skcipher_request_free(req);
	crypto_free_skcipher(tfm);
	return err;
}

static int call_aead(struct aead_request *req, int (*crypt)(struct aead_request *),
		     unsigned int tag_size)
{
	aead_request_set_callback(req, 0, crypto_req_done, &wait);
	aead_request_set_ad(req, 0);
	aead_request_set_crypt(req, &sg, &sg, MESSAGE_SIZE + tag_size, iv);
	return crypto_wait_req(crypt(req), &wait);
}

static int count_aead(struct seq_file *report)
{
	struct crypto_aead *tfm = crypto_alloc_aead(name, 0, 0);
	struct aead_request *req;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	print_driver(report, crypto_aead_tfm(tfm));
	req = aead_request_alloc(tfm, GFP_KERNEL);
	err = req ? crypto_aead_setkey(tfm, key, key_size) : -ENOMEM;
	for (int i = 0; i < PASSES && !err; i++)
		err = timed(report, "encrypt", call_aead(req, crypto_aead_encrypt, 0)) ?:
		      timed(report, "decrypt",
			    call_aead(req, crypto_aead_decrypt, crypto_aead_authsize(tfm)));
	aead_request_free(req);
	crypto_free_aead(tfm);
	return err;
}

static int count_calls_show(struct seq_file *report, void *unused)
{
	if (!strcmp(type, "library") && !strcmp(name, "blake2s"))
		return count_blake2s(report);
	if (!strcmp(type, "shash"))
		return count_shash(report);
	if (!strcmp(type, "skcipher"))
		return count_skcipher(report);
	if (!strcmp(type, "aead"))
		return count_aead(report);
	return -EINVAL;
}

static int __init count_calls_init(void)
{
	if (key_size > sizeof(key))
		return -EINVAL;
	/* XTS may refuse a key whose halves are equal. */
	key[0] = 1;
	crypto_init_wait(&wait);

	/* This is aligned, so that the message lies in one page like a sector. */
	message = alloc_pages_exact(MESSAGE_SIZE + MAX_TAG_SIZE, GFP_KERNEL | __GFP_ZERO);
	if (!message)
		return -ENOMEM;
	sg_init_one(&sg, message, MESSAGE_SIZE + MAX_TAG_SIZE);

	if (proc_create_single(KBUILD_MODNAME, 0400, NULL, count_calls_show))
		return 0;
	free_pages_exact(message, MESSAGE_SIZE + MAX_TAG_SIZE);
	return -ENOMEM;
}

static void __exit count_calls_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	free_pages_exact(message, MESSAGE_SIZE + MAX_TAG_SIZE);
}

module_init(count_calls_init);
module_exit(count_calls_exit);

MODULE_DESCRIPTION("Instruction counts of crypto API calls");
MODULE_LICENSE("GPL");
