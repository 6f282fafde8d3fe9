// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks one driver against the generic driver of its algorithm.  That one gets
 * flat buffers, in process context, with a transform of its own; its module
 * has held it to the known answers.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/algapi.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../../lib/mystrium/mystrium.h"
#include "contexts.h"
#include "freed.h"
#include "jobs.h"
#include "tally.h"

#define NEW_KEYS 3

/* Only these can be checked: another driver may well crash on a list that is too short. */
static const struct {
	const char *name, *generic;
} references[] = {
	{ "mystrium", "mystrium-generic" },
	{ "mystrium(xymmer)", "mystrium(xymmer-generic)" },
	{ "cbc(mystrium)", "cbc(mystrium-generic)" },
	{ "xymmer", "xymmer-generic" },
	{ "xymmer-stream", "xymmer-stream-generic" },
	{ "sanse(xymmer)", "sanse(xymmer-generic)" },
	{ "gimli", "gimli-generic" },
	{ "gimli-256", "gimli-256-generic" },
	{ "chaskey", "chaskey-generic" },
	{ "chaskey12", "chaskey12-generic" },
	{ "chaskey16", "chaskey16-generic" },
	{ "cryptmt3", "cryptmt3-generic" },
	{ "mysterion", "mysterion-generic" },
	{ "ecb(mysterion)", "ecb-mysterion-generic" },
};

struct check {
	const char *name;
	struct transform driver, reference;
	struct rnd_state rnd;
	unsigned int number;	/* of the current case */
	unsigned int tally[KINDS];
	u8 key[MAX_KEY_SIZE];
	void *keyed_context;	/* a copy of the driver's, as setkey left it */
	size_t context_size;
	struct trial *trial;
	struct softirq_run softirq;
	struct neighbours neighbours;
};

static int fail(const struct check *c, const char *fault)
{
	pr_err("%s: case %u: %s\n", c->name, c->number, fault);
	return -ELIBBAD;
}

static int verdict(const struct check *c, struct trial *t, const char *context)
{
	if (!t->fault)
		return 0;
	pr_err("%s: case %u: %s (%s; %s %u bytes %s, from %d entries to %d)\n",
	       c->name, c->number, t->fault, context,
	       transform_is_hash(t->driver) ? "hash" : t->call.decrypt ? "decrypt" : "encrypt",
	       t->call.len, t->in_place ? "in place" : "out of place",
	       sg_nents(t->call.src), sg_nents(t->call.dst));
	return -ELIBBAD;
}

/* Not every type says which sizes it takes, so draw until the reference takes one. */
static int choose_key(struct check *c)
{
	int err;

	prandom_bytes_state(&c->rnd, c->key, MAX_KEY_SIZE);
	do {
		unsigned int size = below(&c->rnd, MAX_KEY_SIZE + 1);

		err = transform_setkey(&c->reference, c->key, size);
		if (transform_setkey(&c->driver, c->key, size) != err)
			return fail(c, "wrong return value from setkey");
	} while (err);
	memcpy(c->keyed_context, crypto_tfm_ctx(c->driver.base), c->context_size);
	return 0;
}

static int finish_case(struct check *c, const char *context)
{
	int err = verdict(c, c->trial, context);

	if (err)
		return err;
	if (memcmp(c->keyed_context, crypto_tfm_ctx(c->driver.base), c->context_size))
		return fail(c, "a request wrote to the transform's context");
	tally_trial(c->tally, c->trial);
	c->number++;
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int check_alone(struct check *c, unsigned int cases)
{
	int err = 0;

	while (cases-- && !err) {
		err = choose_key(c);
		if (err)
			break;
		trial_prepare(c->trial, &c->rnd);
		trial_run(c->trial);
		err = finish_case(c, "process");
	}
	return err;
}

static int check_in_softirq(struct check *c, unsigned int cases)
{
	struct trial *victim = c->neighbours.trials[0];
	int err = 0;

	trial_prepare_sector(victim, &c->rnd);
	while (cases-- && !err) {
		trial_prepare(c->trial, &c->rnd);
		run_in_softirq(&c->softirq, c->trial, victim);
		c->tally[KIND_SOFTIRQ]++;
		c->tally[KIND_INTERRUPTING] += c->softirq.interrupted;
		c->tally[KIND_NO_SIMD] += !c->softirq.simd_usable;
		err = verdict(c, victim, "interrupted") ?: finish_case(c, "softirq");
	}
	return err;
}

static int stop_neighbours(struct check *c, int err)
{
	neighbours_stop(&c->neighbours);
	for (int i = 0; i < MAX_NEIGHBOURS && !err; i++)
		err = verdict(c, c->neighbours.trials[i], "shared");
	return err;
}

static int check_shared(struct check *c, unsigned int cases)
{
	int err;

	for (int i = 0; i < MAX_NEIGHBOURS; i++)
		trial_prepare_sector(c->neighbours.trials[i], &c->rnd);
	err = neighbours_start(&c->neighbours);
	while (cases-- && !err) {
		trial_prepare(c->trial, &c->rnd);
		c->tally[KIND_SHARED] += run_beside(&c->neighbours, c->trial);
		err = finish_case(c, "shared");
	}
	return stop_neighbours(c, err);
}

static bool is_mystrium(const struct check *c)
{
	const struct module *owner = c->driver.base->__crt_alg->cra_module;

	/* The tests' faulty drivers take our names. */
	return owner == c->reference.base->__crt_alg->cra_module && strstr(c->name, "mystrium");
}

static const struct multimix_long_masks *long_masks(const struct check *c)
{
	const struct mystrium_key *key = crypto_tfm_ctx(c->driver.base);

	return is_mystrium(c) ? multimix_long_masks(&key->multimix) : NULL;
}

/* The reference may never sleep, so it makes its masks as it goes. */
static int check_long_masks(struct check *c)
{
	const struct multimix_long_masks *old = long_masks(c);
	int err = choose_key(c);

	if (err)
		return err;
	if (long_masks(c) || (old && memchr_inv(old, 0, sizeof(*old))))
		return fail(c, "kept the last key's long masks");

	trial_prepare_sector(c->trial, &c->rnd);
	c->trial->call.may_sleep = true;
	trial_run(c->trial);
	err = finish_case(c, "sleeping");
	if (err)
		return err;

	trial_prepare_long(c->trial, &c->rnd);
	for (int i = 0; i < MAX_NEIGHBOURS; i++)
		trial_prepare_long(c->neighbours.trials[i], &c->rnd);
	err = neighbours_start(&c->neighbours);
	if (!err)
		run_beside(&c->neighbours, c->trial);
	err = stop_neighbours(c, err ?: verdict(c, c->trial, "long"));
	c->tally[KIND_EXTENDED] += !!long_masks(c);
	return err;
}

static int check_new_keys(struct check *c)
{
	int err = 0;

	for (int i = 0; i < NEW_KEYS && is_mystrium(c) && !err; i++)
		err = check_long_masks(c);
	return err;
}

static int check_freeing(struct check *c)
{
	enum freed freed = free_and_look(&c->driver, long_masks(c),
					 sizeof(struct multimix_long_masks));

	if (freed == FREED_WITH_LEFTOVER)
		return fail(c, "left something in the freed transform");
	c->tally[KIND_FREED] += freed == FREED_WIPED;
	return 0;
}

static int alloc_reference(struct check *c)
{
	const struct crypto_alg *alg = c->driver.base ? c->driver.base->__crt_alg : NULL;

	if (alg && !(alg->cra_flags & (CRYPTO_ALG_INSTANCE | CRYPTO_ALG_ASYNC)))
		for (int i = 0; i < ARRAY_SIZE(references); i++)
			if (!strcmp(alg->cra_name, references[i].name))
				return transform_alloc(&c->reference, references[i].generic);
	pr_err("%s: only the drivers that come with Mystrium can be checked\n", c->name);
	return -EINVAL;
}

static int alloc_buffers(struct check *c)
{
	for (int i = 0; i < MAX_NEIGHBOURS; i++) {
		c->neighbours.trials[i] = trial_alloc(&c->driver, &c->reference);
		if (!c->neighbours.trials[i])
			return -ENOMEM;
	}
	c->trial = trial_alloc(&c->driver, &c->reference);
	c->context_size = c->driver.base->__crt_alg->cra_ctxsize;
	c->keyed_context = kmalloc(c->context_size, GFP_KERNEL);
	return c->trial && c->keyed_context ? 0 : -ENOMEM;
}

static void free_check(struct check *c)
{
	kfree(c->keyed_context);
	trial_free(c->trial);
	for (int i = 0; i < MAX_NEIGHBOURS; i++)
		trial_free(c->neighbours.trials[i]);
	transform_free(&c->reference);
	transform_free(&c->driver);
	kfree(c);
}

int check_driver(const char *name, unsigned int cases, u32 seed)
{
	struct check *c = kzalloc(sizeof(*c), GFP_KERNEL);
	/* These cases wait for a tick or for another CPU. */
	unsigned int slow_cases = DIV_ROUND_UP(cases, 8);
	char driver[CRYPTO_MAX_ALG_NAME];
	int err;

	if (!c)
		return -ENOMEM;
	c->name = name;
	prandom_seed_state(&c->rnd, seed);
	err = transform_alloc(&c->driver, name) ?: alloc_reference(c) ?: alloc_buffers(c);
	if (!err) {
		/* The name outlives the transform. */
		strscpy(driver, c->driver.driver, sizeof(driver));
		c->name = driver;
		err = check_alone(c, cases) ?: check_in_softirq(c, slow_cases) ?:
		      check_shared(c, slow_cases) ?: check_new_keys(c) ?: check_freeing(c);
	}
	if (!err)
		tally_print(c->tally, driver, c->reference.driver);
	free_check(c);
	return err;
}
