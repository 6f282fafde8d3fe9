// SPDX-License-Identifier: GPL-2.0-only
/* Seeded splits, for the interfaces that take their input in pieces. */
#include "harness.h"

/* Nothing, a little, whole blocks, a lot or all */
static size_t random_length(size_t left)
{
	switch (random_below(5)) {
	case 0:
		return random_below(4);
	case 1:
		return random_below(200);
	case 2:
		return 64 * random_below(8);
	case 3:
		return random_below(left);
	default:
		return left;
	}
}

static void start_piece(struct piece *piece)
{
	size_t left = piece->input.len;

	piece->len = min_t(size_t, left, random_length(left));
	piece->src = guarded_copy(slice(piece->input, 0, piece->len), anywhere());
	if (piece->output.data)
		piece->dst = random_below(2) ? piece->src :
					       guarded_bytes(piece->len, anywhere());
}

static void end_piece(struct piece *piece)
{
	struct bytes input = take(&piece->input, piece->len);

	if (piece->dst) {
		check(equals(piece->dst, take(&piece->output, piece->len)));
		guarded_free(piece->dst);
	}
	if (piece->src != piece->dst) {
		check(equals(piece->src, input));
		guarded_free(piece->src);
	}
}

bool next_piece(struct piece *piece)
{
	/* Even an empty input has one piece. */
	if (piece->src) {
		end_piece(piece);
		if (!piece->input.len)
			return false;
	}
	start_piece(piece);
	return true;
}
