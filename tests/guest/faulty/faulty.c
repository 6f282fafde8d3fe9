// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wrong drivers, for mystrium_test to catch.  Each driver in the parameters gets
 * a twin, faulty-DRIVER, which runs the same code and then commits the fault that
 * /sys/module/faulty/parameters/fault names.
 */
#include <crypto/internal/aead.h>
#include <crypto/internal/cipher.h>
#include <crypto/internal/hash.h>
#include <crypto/internal/skcipher.h>
#include <linux/delay.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <trace/events/kmem.h>

#define MAX_TWINS 32

static char fault[32];
module_param_string(fault, fault, sizeof(fault), 0600);

static char *skciphers[MAX_TWINS], *aeads[MAX_TWINS], *hashes[MAX_TWINS], *ciphers[MAX_TWINS];
module_param_array(skciphers, charp, NULL, 0);
module_param_array(aeads, charp, NULL, 0);
module_param_array(hashes, charp, NULL, 0);
module_param_array(ciphers, charp, NULL, 0);

struct twin {
	struct list_head list;
	struct crypto_alg *base;
	union {
		struct skcipher_alg skcipher;
		struct aead_alg aead;
		struct shash_alg shash;
		struct crypto_alg cipher;
	} alg, real;
	/* A transform of the real driver, which keeps its module loaded */
	void *pin;
	struct crypto_tfm *pin_base;
};

static LIST_HEAD(twins);

#define real_alg(twin_alg, type) (&container_of(twin_alg, struct twin, alg.type)->real.type)

static bool is(const char *name)
{
	return sysfs_streq(fault, name);
}

static bool output_is_wrong(void)
{
	return is("output") || (is("softirq") && in_serving_softirq());
}

static void flip(struct scatterlist *sg, unsigned int offset)
{
	u8 byte = 0;

	sg_pcopy_to_buffer(sg, sg_nents(sg), &byte, 1, offset);
	byte ^= 1;
	sg_pcopy_from_buffer(sg, sg_nents(sg), &byte, 1, offset);
}

static void zero_beyond(struct scatterlist *sg)
{
	unsigned int end = sg->offset + sg->length;

	memzero_page(sg_page(sg) + PFN_DOWN(end), offset_in_page(end), 1);
}

static int skcipher_crypt(struct skcipher_request *req, bool enc)
{
	struct crypto_skcipher *tfm = crypto_skcipher_reqtfm(req);
	struct skcipher_alg *real = real_alg(crypto_skcipher_alg(tfm), skcipher);
	/* As if all requests had one scratch buffer, or all those outside softirqs */
	bool shares = is("interrupted") || (is("shared") && !in_serving_softirq());
	static struct skcipher_request *scratch_owner;
	int err;

	if (shares)
		WRITE_ONCE(scratch_owner, req);
	/* On a busy host, two emulated CPUs may never meet within one short call. */
	if (shares && is("shared"))
		mdelay(20);
	err = enc ? real->encrypt(req) : real->decrypt(req);

	if (is(err ? "failed_request" : "request"))
		*(u8 *)skcipher_request_ctx(req) = 1;
	if (err)
		return err;
	if (output_is_wrong() || (shares && READ_ONCE(scratch_owner) != req))
		flip(req->dst, 0);
	if (is("source") && sg_page(req->src) != sg_page(req->dst))
		flip(req->src, 0);
	if (is("overrun"))
		zero_beyond(req->dst);
	if (is("iv"))
		req->iv[0] ^= 1;
	if (is("transform"))
		((u8 *)crypto_skcipher_ctx(tfm))[real->base.cra_ctxsize - 1] ^= 1;
	return 0;
}

static int skcipher_encrypt(struct skcipher_request *req)
{
	return skcipher_crypt(req, true);
}

static int skcipher_decrypt(struct skcipher_request *req)
{
	return skcipher_crypt(req, false);
}

static int aead_decrypt(struct aead_request *req)
{
	int err = real_alg(crypto_aead_alg(crypto_aead_reqtfm(req)), aead)->decrypt(req);

	if (!err && output_is_wrong())
		flip(req->dst, req->assoclen);
	return is("forgery") && err == -EBADMSG ? 0 : err;
}

static int shash_final(struct shash_desc *desc, u8 *out)
{
	int err = real_alg(crypto_shash_alg(desc->tfm), shash)->final(desc, out);

	*out ^= output_is_wrong();
	if (is("request"))
		*(u8 *)shash_desc_ctx(desc) = 1;
	return err;
}

static void cipher_encrypt(struct crypto_tfm *tfm, u8 *dst, const u8 *src)
{
	real_alg(tfm->__crt_alg, cipher)->cra_cipher.cia_encrypt(tfm, dst, src);
	*dst ^= output_is_wrong();
}

/*
 * The crypto API wipes a transform after the driver's last word, so a leftover
 * has to be planted from kfree()'s tracepoint, ahead of mystrium_test's probe.
 */
static struct crypto_skcipher *dying;

static void plant(void *unused, unsigned long call_site, const void *object)
{
	if (object && object == READ_ONCE(dying)) {
		*(u8 *)crypto_skcipher_ctx(dying) = 1;
		dying = NULL;
	}
}

static void skcipher_exit(struct crypto_skcipher *tfm)
{
	if (is("freed"))
		dying = tfm;
}

/* Make @t->alg, of which @base is a part, a copy of @t->real under the twin's name. */
static void adopt(struct twin *t, void *pin, struct crypto_tfm *pin_base, struct crypto_alg *base)
{
	t->pin = pin;
	t->pin_base = pin_base;
	t->base = base;
	t->alg = t->real;
	snprintf(base->cra_driver_name, CRYPTO_MAX_ALG_NAME, "faulty-%.64s",
		 crypto_tfm_alg_driver_name(pin_base));
	base->cra_priority = 0;
	base->cra_module = THIS_MODULE;
}

static int twin_skcipher(struct twin *t, const char *name)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(name, 0, 0);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	t->real.skcipher = *crypto_skcipher_alg(tfm);
	adopt(t, tfm, &tfm->base, &t->alg.skcipher.base);
	t->alg.skcipher.encrypt = skcipher_encrypt;
	t->alg.skcipher.decrypt = skcipher_decrypt;
	t->alg.skcipher.exit = skcipher_exit;
	return crypto_register_skcipher(&t->alg.skcipher);
}

static int twin_aead(struct twin *t, const char *name)
{
	struct crypto_aead *tfm = crypto_alloc_aead(name, 0, 0);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	t->real.aead = *crypto_aead_alg(tfm);
	adopt(t, tfm, &tfm->base, &t->alg.aead.base);
	t->alg.aead.decrypt = aead_decrypt;
	return crypto_register_aead(&t->alg.aead);
}

static int twin_hash(struct twin *t, const char *name)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, 0, 0);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	t->real.shash = *crypto_shash_alg(tfm);
	adopt(t, tfm, &tfm->base, &t->alg.shash.base);
	t->alg.shash.final = shash_final;
	return crypto_register_shash(&t->alg.shash);
}

static int twin_cipher(struct twin *t, const char *name)
{
	struct crypto_cipher *tfm = crypto_alloc_cipher(name, 0, 0);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	t->real.cipher = *tfm->base.__crt_alg;
	adopt(t, tfm, &tfm->base, &t->alg.cipher);
	t->alg.cipher.cra_cipher.cia_encrypt = cipher_encrypt;
	return crypto_register_alg(&t->alg.cipher);
}

static void free_twin(struct twin *twin)
{
	crypto_destroy_tfm(twin->pin, twin->pin_base);
	kfree(twin);
}

static int add_twins(char **names, int (*make)(struct twin *twin, const char *name))
{
	for (int i = 0; i < MAX_TWINS && names[i]; i++) {
		struct twin *twin = kzalloc(sizeof(*twin), GFP_KERNEL);
		int err;

		if (!twin)
			return -ENOMEM;
		err = make(twin, names[i]);
		if (err) {
			free_twin(twin);
			return err;
		}
		list_add(&twin->list, &twins);
	}
	return 0;
}

static void faulty_exit(void)
{
	struct twin *twin, *next;

	unregister_trace_kfree(plant, NULL);
	tracepoint_synchronize_unregister();
	list_for_each_entry_safe(twin, next, &twins, list) {
		crypto_unregister_alg(twin->base);
		free_twin(twin);
	}
}

static int __init faulty_init(void)
{
	int err = add_twins(skciphers, twin_skcipher) ?: add_twins(aeads, twin_aead) ?:
		  add_twins(hashes, twin_hash) ?: add_twins(ciphers, twin_cipher) ?:
		  register_trace_kfree(plant, NULL);

	if (err)
		faulty_exit();
	return err;
}

module_init(faulty_init);
module_exit(faulty_exit);

MODULE_DESCRIPTION("Wrong drivers, for mystrium_test to catch");
MODULE_LICENSE("GPL");
