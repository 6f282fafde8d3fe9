# SPDX-License-Identifier: GPL-2.0-only
"""The tables and pictures of the security page."""

from math import log2

from common.markdown import replace_block, table

from . import feed_forward, pictures, stats
from .sampler import BITS, SMALL_ROUNDS, WIDTHS, Histograms, Matrix, OutputPairs

PAGE = "Documentation/security.md"
MATRICES = "Documentation/avalanche.png"
DISTRIBUTIONS = "Documentation/avalanche.svg"

CONFIDENCE = 0.95
# Chance reaches this many standard deviations four times in a million.
SEEN = 5
BIAS_ROWS = (2, "+"), (4, "-"), (6, "+"), (12, "+"), (12, "-")


def avalanche_table(matrices: dict[int, Matrix]) -> str:
    samples = matrices[1].samples
    rows = []
    for rounds, matrix in matrices.items():
        never = sum(row.count(0) for row in matrix.flips)
        rows.append([rounds, f"{never:,}", *(f"{gap:.5f}" for gap in stats.gaps(matrix))])
    limits = (f"under {gap:.5f}" for gap in stats.chance_gaps(BITS**2, samples, CONFIDENCE))
    rows.append([f"random, {CONFIDENCE:.0%} of the time", 0, *limits])
    heading = ["Rounds", "Never flipped", "Furthest from 1/2", "Largest gap to the random curve"]
    return table(f"The {BITS**2:,} entries, **measured** on {samples:,} states:", heading, rows)


def bias_table(histograms: Histograms) -> str:
    rows = []
    for rounds, sign in BIAS_ROWS:
        magnitude, deviations = stats.bias(histograms[rounds, sign])
        shown = f"2^{log2(magnitude):.1f}" if deviations >= SEEN else "none seen"
        rows.append([rounds, f"f(out) {sign} f(in)", shown, f"{deviations:.1f}"])
    samples = sum(histograms[BIAS_ROWS[0]])
    caption = f"**Measured** on 2^{log2(samples):g} states, where chance gives about one deviation:"
    return table(caption, ["Rounds", "s", "Bias", "Standard deviations"], rows)


def small_words_table(outputs: OutputPairs) -> str:
    rows = []
    for width in WIDTHS:
        predicted = feed_forward.chi_squared(feed_forward.exact_spectrum(width), width)
        shares = (feed_forward.measured_share(outputs[width, r], width) for r in SMALL_ROUNDS)
        rows.append([width, f"2^{log2(predicted):.1f}", *(f"{v:.2f} ± {e:.2f}" for v, e in shares)])
    blocks = sum(map(sum, outputs[WIDTHS[0], SMALL_ROUNDS[0]])) / feed_forward.PAIRS_IN_A_BLOCK
    caption = (
        f"The share of the predicted bias that is there, **measured** on 2^{log2(blocks):g} "
        "blocks, ± one standard deviation:"
    )
    heading = ["Bits in a word", "Predicted χ²", *(f"{r} rounds" for r in SMALL_ROUNDS)]
    return table(caption, heading, rows)


def extrapolation_table() -> str:
    blocks = feed_forward.blocks_for_one_deviation(feed_forward.full_spectrum(), 32)
    size = blocks * BITS / 8
    row = [
        f"2^{-log2(blocks * feed_forward.PAIRS_IN_A_BLOCK):.1f}",
        f"2^{log2(blocks):.1f}",
        f"2^{log2(size):.1f}, or {size / 1e21:.0f} billion TB",
    ]
    heading = ["χ²", "Blocks for one standard deviation", "Bytes under one key"]
    return table("For words of 32 bits, **computed from the formula**:", heading, [row])


def render(
    page: str, matrices: dict[int, Matrix], histograms: Histograms, outputs: OutputPairs
) -> dict[str, bytes]:
    """Return what each file should hold."""
    page = replace_block(page, "analysis:avalanche", avalanche_table(matrices))
    page = replace_block(page, "analysis:bias", bias_table(histograms))
    page = replace_block(page, "analysis:small", small_words_table(outputs))
    page = replace_block(page, "analysis:extrapolated", extrapolation_table())
    return {
        PAGE: page.encode(),
        MATRICES: pictures.draw_matrices(list(matrices.values())),
        DISTRIBUTIONS: pictures.draw_distributions({r: matrices[r] for r in (3, 4)}).encode(),
    }
