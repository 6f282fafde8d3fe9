// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs each cipher of lib/ on a still source, and then on one that changer.c
 * changes after each read.  Prints a line for each run whose outputs differ, or
 * which did not read each byte exactly once, and then the number of runs.
 *
 * checkpatch-ignore: VOLATILE
 */
#include <stdio.h>

#include "../../lib/cryptmt3/cryptmt3.h"
#include "../../lib/gimli/gimli.h"
#include "../../lib/mysterion/mysterion.h"
#include "../../lib/mystrium/mystrium.h"
#include "../../lib/sanse/sanse.h"
#include "changing.h"

#define MAX_LEN 8400

struct job {
	u8 *dst;
	const u8 *src;
	size_t len;
	size_t piece;	/* for the interfaces that take pieces */
	bool enc;
	enum backend backend;
};

#define for_each_piece(at, n, job, start)					\
	for (size_t at = (start), n; (n = min_t(size_t, (job)->piece, (job)->len - at)); at += n)

static const u8 key[32] = { 1 }, iv[32] = { 2 };

/* The C library's copies some bytes twice, which is harmless but would be counted. */
void *__wrap_memcpy(u8 *dst, const volatile u8 *src, size_t len)
{
	for (size_t i = 0; i < len; i++)
		dst[i] = src[i];
	return dst;
}

static void mystrium(const struct job *job)
{
	struct mystrium_key expanded;

	mystrium_setkey(&expanded, key, sizeof(key), job->backend);
	(job->enc ? mystrium_encrypt_message : mystrium_decrypt_message)(&expanded, job->dst, job->src, job->len,
							 iv, sizeof(iv));
}

static void mystrium_pieces(const struct job *job)
{
	static struct multimix_long_masks long_masks;
	struct mystrium_key expanded;
	struct mystrium_state state;

	mystrium_setkey(&expanded, key, sizeof(key), job->backend);
	if (job->len > MULTIMIX_STORED_BYTES && job->piece < job->len)
		multimix_extend_key(&expanded.multimix, &long_masks);
	memcpy(job->dst, job->src, MYSTRIUM_HEAD_SIZE);
	mystrium_begin(&state, &expanded, job->dst, job->len, iv, sizeof(iv), job->enc);
	for_each_piece(at, n, job, MYSTRIUM_HEAD_SIZE)
		mystrium_first_pass(&state, job->dst + at, job->src + at, n);
	mystrium_turn(&state);
	for_each_piece(at, n, job, MYSTRIUM_HEAD_SIZE)
		mystrium_second_pass(&state, job->dst + at, n);
	mystrium_finish(&state);
}

static void xymmer(const struct job *job)
{
	struct multimix_key expanded;
	struct xymmer_stream stream;

	multimix_setkey(&expanded, key, sizeof(key), job->backend);
	xymmer_cipher_init(&expanded, &stream, iv);
	for_each_piece(at, n, job, 0)
		xymmer_xor(&expanded, &stream, job->dst + at, job->src + at, n);
}

static void sanse(const struct job *job)
{
	const struct sanse_header header = { iv, iv, SANSE_SECTOR_AD_SIZE };
	struct sanse_key expanded;

	sanse_setkey(&expanded, key, sizeof(key), job->backend);
	if (job->enc)
		sanse_encrypt(&expanded, &header, job->dst, job->src, job->len, job->dst + job->len);
	else
		sanse_decrypt(&expanded, &header, job->dst, job->src, job->len, iv);
}

static void sanse_pieces(const struct job *job)
{
	struct sanse_key expanded;
	struct sanse_state state;

	sanse_setkey(&expanded, key, sizeof(key), job->backend);
	sanse_begin(&state, &expanded, iv);
	if (!job->enc) {
		sanse_begin_decryption(&state, iv);
		for_each_piece(at, n, job, 0)
			sanse_decrypt_piece(&state, job->dst + at, job->src + at, n);
		return;
	}
	sanse_begin_encryption(&state);
	for_each_piece(at, n, job, 0)
		sanse_first_pass(&state, job->dst + at, job->src + at, n);
	sanse_turn(&state);
	sanse_second_pass(&state, job->dst, job->len);
	sanse_finish(&state, job->dst + job->len);
}

static void gimli(const struct job *job)
{
	struct gimli_state state;

	gimli_aead_init(&state, key, iv, job->backend);
	gimli_end_ad(&state, job->backend);
	for_each_piece(at, n, job, 0)
		(job->enc ? gimli_encrypt : gimli_decrypt)(&state, job->dst + at, job->src + at, n,
							   job->backend);
	gimli_final(&state, job->dst + job->len, GIMLI_TAG_SIZE, job->backend);
}

static void cryptmt3(const struct job *job)
{
	struct cryptmt3_key expanded;
	struct cryptmt3_state state;

	cryptmt3_setkey(&expanded, key, sizeof(key), job->backend);
	cryptmt3_init(&expanded, &state, iv, CRYPTMT3_ROW_SIZE);
	for_each_piece(at, n, job, 0)
		cryptmt3_xor(&state, job->dst + at, job->src + at, n);
}

static void mysterion(const struct job *job)
{
	struct mysterion_ecb_key expanded;
	size_t rest = job->len % MYSTERION_BLOCK_SIZE;

	mysterion_ecb_setkey(&expanded, key, MYSTERION_KEY_SIZE, job->backend);
	mysterion_ecb_crypt(&expanded, job->dst, job->src, job->len / MYSTERION_BLOCK_SIZE,
			    job->enc);
	memcpy(job->dst + job->len - rest, job->src + job->len - rest, rest);
}

static const struct cipher {
	const char *name;
	void (*run)(const struct job *job);
} ciphers[] = {
	{ "mystrium", mystrium },
	{ "mystrium_pieces", mystrium_pieces },
	{ "xymmer", xymmer },
	{ "sanse", sanse },
	{ "sanse_pieces", sanse_pieces },
	{ "gimli", gimli },
	{ "cryptmt3", cryptmt3 },
	{ "mysterion", mysterion },
};

static struct shared *shared;

static bool reads_once(const struct cipher *cipher, struct job job, size_t misalignment)
{
	static u8 still[MAX_LEN], wanted[MAX_LEN + GIMLI_TAG_SIZE], got[sizeof(wanted)];
	u8 *changing = shared->source + misalignment;
	bool once = true;

	for (size_t i = 0; i < job.len; i++) {
		still[i] = i * i >> 3;
		changing[i] = still[i];
	}
	job.src = still;
	job.dst = memset(wanted, 0, sizeof(wanted));
	cipher->run(&job);

	job.src = changing;
	job.dst = memset(got, 0, sizeof(got));
	WRITE_ONCE(shared->changing, true);
	cipher->run(&job);
	WRITE_ONCE(shared->changing, false);

	for (size_t i = 0; i < job.len; i++)
		once &= changing[i] == (u8)(still[i] + 1);
	return once && !memcmp(got, wanted, sizeof(got));
}

int main(void)
{
	static const struct { size_t len, piece, misalignment; } shapes[] = {
		{ 129, 1, 0 }, { 512, 512, 0 }, { 512, 7, 1 }, { 1024, 64, 0 }, { 2048, 200, 4 },
		{ 4096, 4096, 0 }, { 4096, 1000, 3 }, { MAX_LEN, MAX_LEN, 0 }, { MAX_LEN, 333, 0 },
	};
	const size_t ways = 2 * BACKEND_COUNT;
	int runs = 0;

	shared = map_shared(SHARED_ADDRESS);
	for (const struct cipher *c = ciphers; c < ciphers + ARRAY_SIZE(ciphers); c++) {
		for (size_t i = 0; i < ways * ARRAY_SIZE(shapes); i++, runs++) {
			struct job job = {
				.len = shapes[i / ways].len,
				.piece = shapes[i / ways].piece,
				.enc = i & 1,
				.backend = i % ways / 2,
			};

			if (!reads_once(c, job, shapes[i / ways].misalignment))
				printf("%s %s %s %zu\n", c->name, job.enc ? "encrypt" : "decrypt",
				       backend_name(job.backend), job.len);
		}
	}
	printf("%d\n", runs);
	return 0;
}
