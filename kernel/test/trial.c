// SPDX-License-Identifier: GPL-2.0-only
/* One random request, and the answer that it must get. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../aead_sector.h"
#include "trial.h"

#define MAX_AD_SIZE	256
#define MAX_LEN		(MAX_LIST_SIZE - MAX_AD_SIZE - MAX_IV_SIZE)
#define REQUEST_GUARD	64

struct trial *trial_alloc(const struct transform *driver, const struct transform *reference)
{
	struct trial *t = kzalloc(sizeof(*t), GFP_KERNEL);

	if (!t)
		return NULL;
	t->driver = driver;
	t->reference = reference;
	t->call.request = kzalloc(driver->header_size + driver->context_size + REQUEST_GUARD,
				  GFP_KERNEL);
	t->reference_request = kzalloc(reference->header_size + reference->context_size,
				       GFP_KERNEL);
	t->input = kmalloc_array(3, MAX_LIST_SIZE, GFP_KERNEL);
	if (!t->call.request || !t->reference_request || !t->input || arena_alloc(&t->arena)) {
		trial_free(t);
		return NULL;
	}
	t->expected = t->input + MAX_LIST_SIZE;
	t->scratch = t->expected + MAX_LIST_SIZE;
	return t;
}

void trial_free(struct trial *t)
{
	if (!t)
		return;
	arena_free(&t->arena);
	kfree(t->input);
	kfree(t->reference_request);
	kfree(t->call.request);
	kfree(t);
}

static void require(struct trial *t, bool condition, const char *fault)
{
	if (!condition && !t->fault)
		t->fault = fault;
}

/* Have the reference turn @input into @output, on flat buffers. */
static int call_reference(struct trial *t, u8 *output, bool decrypt)
{
	struct scatterlist src, dst;
	struct call call = t->call;

	sg_init_one(&src, t->input, MAX_LIST_SIZE);
	sg_init_one(&dst, output, MAX_LIST_SIZE);
	memcpy(t->expected_iv, t->input_iv, IV_ROOM);
	call.request = t->reference_request;
	call.src = &src;
	call.dst = &dst;
	call.iv = t->expected_iv + (t->call.iv - t->iv);
	call.decrypt = decrypt;
	call.may_sleep = false;
	return transform_call(t->reference, &call);
}

/* Choose the bytes for the sizes in @t->call. */
static void choose_input(struct trial *t, struct rnd_state *rnd)
{
	unsigned int size = t->call.ad_size + t->call.len, tag_size = t->driver->tag_size;
	unsigned int iv_offset = 1 + below(rnd, 16);

	t->src.size = size + (t->call.decrypt || t->in_place ? tag_size : 0);
	t->dst.size = size + (!t->call.decrypt || t->in_place ? tag_size : 0);
	prandom_bytes_state(rnd, t->input, t->src.size);

	t->call.iv = t->iv + iv_offset;
	memset(t->input_iv, GUARD_BYTE, IV_ROOM);
	prandom_bytes_state(rnd, t->input_iv + iv_offset, t->driver->iv_size);

	if (t->driver->type == AEAD && t->call.decrypt)
		require(t, !call_reference(t, t->input, false), "the reference cannot encrypt");
	if (t->forged) {
		unsigned int byte = below(rnd, t->src.size);

		t->input[byte] ^= BIT(below(rnd, 8));
	}
}

static void find_answer(struct trial *t)
{
	if (t->in_place)
		memcpy(t->expected, t->input, t->dst.size);
	else
		memset(t->expected, GUARD_BYTE, t->dst.size);

	if (t->bad_list) {
		memcpy(t->expected_iv, t->input_iv, IV_ROOM);
		t->expected_err = -EINVAL;
		return;
	}
	t->expected_err = call_reference(t, t->expected, t->call.decrypt);
	require(t, t->forged == (t->expected_err == -EBADMSG), "the reference misjudged a tag");
}

static enum shape choose_shape(struct trial *t, struct rnd_state *rnd)
{
	return t->driver->type == CIPHER ? ONE_PAGE : below(rnd, SHAPES);
}

static void choose_list(struct trial *t, struct rnd_state *rnd, struct layout *layout,
			enum shape shape)
{
	if (t->driver->tag_size == AEAD_SECTOR_TAG_SIZE && t->call.ad_size == AEAD_SECTOR_AD_SIZE &&
	    t->call.len && !t->bad_list)
		lay_out_sector(layout, &t->arena, rnd, t->call.len);
	else
		lay_out(layout, &t->arena, rnd, shape, !t->bad_list);
}

static void choose_lists(struct trial *t, struct rnd_state *rnd, enum shape src, enum shape dst)
{
	t->arena.used = 0;
	t->call.src = t->src.sg;
	t->call.dst = t->dst.sg;
	choose_list(t, rnd, &t->src, src);
	if (!t->in_place) {
		choose_list(t, rnd, &t->dst, dst);
		return;
	}
	/* dm-crypt decrypts in place with two lists that are alike. */
	t->dst = t->src;
	if (one_in(rnd, 2))
		t->call.dst = t->src.sg;
}

/* Start @list with an entry that walk_nents() must refuse. */
static void add_stray_entry(struct trial *t, struct scatterlist **list)
{
	sg_init_table(t->stray, ARRAY_SIZE(t->stray));
	sg_set_page(t->stray, t->arena.blocks[0], 0, PAGE_SIZE);
	sg_chain(t->stray, ARRAY_SIZE(t->stray), *list);
	*list = t->stray;
}

static unsigned int choose_len(const struct transform *driver, struct rnd_state *rnd)
{
	static const unsigned int limits[] = { 2, 64, 512, 1024, MAX_LEN, MAX_LEN };
	unsigned int block_size = crypto_tfm_alg_blocksize(driver->base);
	unsigned int len;

	if (one_in(rnd, 4))
		return SZ_512 << below(rnd, 4);
	len = below(rnd, limits[below(rnd, ARRAY_SIZE(limits))]);
	if (driver->type == CIPHER)
		return rounddown(len % SZ_4K, block_size);
	return driver->type == SKCIPHER && !one_in(rnd, 4) ? rounddown(len, block_size) : len;
}

/* That of dm-crypt brings its scatterlists with it. */
static unsigned int choose_ad_size(struct rnd_state *rnd)
{
	if (one_in(rnd, 4))
		return AEAD_SECTOR_AD_SIZE;
	return one_in(rnd, 4) ? 0 : below(rnd, MAX_AD_SIZE);
}

void trial_prepare(struct trial *t, struct rnd_state *rnd)
{
	enum transform_type type = t->driver->type;
	enum shape src_shape = choose_shape(t, rnd);
	struct layout *bad = NULL;

	t->call.len = choose_len(t->driver, rnd);
	t->call.may_sleep = false;
	t->call.ad_size = type == AEAD ? choose_ad_size(rnd) : 0;
	t->call.decrypt = type != SHASH && one_in(rnd, 2);
	/* A hash has no destination, so it must leave its one list as it was. */
	t->in_place = type == SHASH || one_in(rnd, 2);
	t->bad_list = (type == SKCIPHER || type == AEAD) && t->call.len && one_in(rnd, 8);
	t->forged = type == AEAD && t->call.decrypt && !t->bad_list && one_in(rnd, 3);

	choose_input(t, rnd);
	find_answer(t);
	if (t->bad_list) {
		bad = t->in_place || one_in(rnd, 2) ? &t->src : &t->dst;
		t->stray_entry = one_in(rnd, 2);
		if (!t->stray_entry)
			bad->size = below(rnd, t->call.ad_size + t->call.len);
	}
	choose_lists(t, rnd, src_shape, choose_shape(t, rnd));
	if (bad && t->stray_entry)
		add_stray_entry(t, bad == &t->src ? &t->call.src : &t->call.dst);
}

static void prepare_plain(struct trial *t, struct rnd_state *rnd, unsigned int len,
			  enum shape shape)
{
	t->call.len = len;
	t->call.may_sleep = false;
	t->call.ad_size = 0;
	t->call.decrypt = false;
	t->in_place = true;
	t->bad_list = false;
	t->forged = false;

	choose_input(t, rnd);
	find_answer(t);
	require(t, !t->expected_err, "the reference refused a plain request");
	choose_lists(t, rnd, shape, shape);
}

/* A request that keeps the driver in its inner loops for long. */
void trial_prepare_sector(struct trial *t, struct rnd_state *rnd)
{
	prepare_plain(t, rnd, SZ_4K, ONE_PAGE);
}

/* One for which Mystrium allocates masks. */
void trial_prepare_long(struct trial *t, struct rnd_state *rnd)
{
	prepare_plain(t, rnd, SZ_4K + 1 + below(rnd, MAX_LEN - SZ_4K), choose_shape(t, rnd));
	t->call.may_sleep = true;
}

static void store(struct layout *layout, const u8 *bytes)
{
	sg_copy_from_buffer(layout->sg, sg_nents(layout->sg), bytes, layout->size);
}

/* Compare a list's bytes with @expected, and put guard bytes back in their place. */
static bool take(struct trial *t, struct layout *layout, const u8 *expected)
{
	bool equal;

	sg_copy_to_buffer(layout->sg, sg_nents(layout->sg), t->scratch, layout->size);
	equal = !memcmp(t->scratch, expected, layout->size);
	memset(t->scratch, GUARD_BYTE, layout->size);
	store(layout, t->scratch);
	return equal;
}

/* Each byte must be untouched or zero, which also rules out secrets that we could not name. */
static void check_context(struct trial *t, const u8 *context, unsigned int size)
{
	t->wiped = memchr_inv(context, GUARD_BYTE, size);
	for (unsigned int i = 0; i < size; i++)
		require(t, !context[i] || context[i] == GUARD_BYTE,
			"left something in the request's context");
	require(t, !memchr_inv(context + size, GUARD_BYTE, REQUEST_GUARD),
		"wrote beyond the request's context");
}

/* This works in any context, and as often as wanted.  It sets @t->fault if it finds one. */
void trial_run(struct trial *t)
{
	u8 *context = t->call.request + t->driver->header_size;
	int err;

	store(&t->src, t->input);
	memcpy(t->iv, t->input_iv, IV_ROOM);
	memset(context, GUARD_BYTE, t->driver->context_size + REQUEST_GUARD);

	WRITE_ONCE(t->in_call, true);
	err = transform_call(t->driver, &t->call);
	WRITE_ONCE(t->in_call, false);

	require(t, err == t->expected_err, "wrong return value");
	require(t, take(t, &t->dst, t->expected), "wrong output");
	require(t, !memcmp(t->iv, t->expected_iv, IV_ROOM), "wrong IV or digest");
	require(t, t->in_place || take(t, &t->src, t->input), "changed the source");
	require(t, arena_is_all_guard(&t->arena), "wrote outside the message");
	check_context(t, context, t->driver->context_size);
}
