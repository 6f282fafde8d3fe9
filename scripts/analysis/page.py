# SPDX-License-Identifier: GPL-2.0-only
"""The tables and pictures of the security page."""

from math import log2

from common.markdown import replace_block, table

from . import pictures, stats
from .sampler import BITS, Histograms, Matrix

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


def render(page: str, matrices: dict[int, Matrix], histograms: Histograms) -> dict[str, bytes]:
    """Return what each file should hold."""
    page = replace_block(page, "analysis:avalanche", avalanche_table(matrices))
    page = replace_block(page, "analysis:bias", bias_table(histograms))
    return {
        PAGE: page.encode(),
        MATRICES: pictures.draw_matrices(list(matrices.values())),
        DISTRIBUTIONS: pictures.draw_distributions({r: matrices[r] for r in (3, 4)}).encode(),
    }
