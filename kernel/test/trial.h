/* SPDX-License-Identifier: GPL-2.0-only */
/* One random request, and the answer that it must get. */
#ifndef KERNEL_TEST_TRIAL_H
#define KERNEL_TEST_TRIAL_H

#include "layout.h"
#include "transform.h"

#define IV_ROOM (MAX_IV_SIZE + 32)	/* for any alignment, and guard bytes */

struct trial {
	const struct transform *driver, *reference;
	struct call call;
	struct arena arena;
	struct layout src, dst;
	bool in_place;
	bool forged;
	bool bad_list;		/* too short, or else with a stray entry */
	bool stray_entry;
	struct scatterlist stray[2];
	void *reference_request;

	/* What goes in, and what the reference makes of it on flat buffers */
	u8 *input, *expected;
	u8 input_iv[IV_ROOM], expected_iv[IV_ROOM];
	int expected_err;

	u8 *scratch;
	u8 iv[IV_ROOM];
	bool in_call;		/* for other contexts to read */
	bool wiped;		/* whether the driver used its context, and zeroed it */
	const char *fault;	/* the first thing that was wrong */
};

struct trial *trial_alloc(const struct transform *driver, const struct transform *reference);
void trial_free(struct trial *trial);
void trial_prepare(struct trial *trial, struct rnd_state *rnd);
void trial_prepare_sector(struct trial *trial, struct rnd_state *rnd);
void trial_prepare_long(struct trial *trial, struct rnd_state *rnd);
void trial_run(struct trial *trial);

#endif /* KERNEL_TEST_TRIAL_H */
