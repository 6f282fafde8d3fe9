# SPDX-License-Identifier: GPL-2.0-only
"""How far the counts are from those of a random permutation."""

from cmath import rect
from collections.abc import Sequence
from math import log, sqrt, tau
from statistics import NormalDist
from typing import NamedTuple

from .sampler import Matrix


class Gaps(NamedTuple):
    entry: float  # from 1/2 to the furthest entry
    distribution: float  # Kolmogorov and Smirnov's, to the distribution of fair coins


class Bias(NamedTuple):
    magnitude: float
    deviations: float  # of one coordinate of the mean; chance gives over d with odds exp(-d^2 / 2)


def entries(matrix: Matrix) -> list[float]:
    """Return the probabilities, in ascending order."""
    return sorted(count / matrix.samples for row in matrix.flips for count in row)


def fair_coin(samples: int) -> NormalDist:
    """Return the distribution of a random permutation's entries."""
    return NormalDist(0.5, 0.5 / sqrt(samples))


def gaps(matrix: Matrix) -> Gaps:
    values, cdf = entries(matrix), fair_coin(matrix.samples).cdf
    # Entries are multiples of a step, and each stands for the half step on either side of it.
    margin = 0.5 / matrix.samples
    distance = max(
        max((i + 1) / len(values) - cdf(p + margin), cdf(p - margin) - i / len(values))
        for i, p in enumerate(values)
    )
    return Gaps(max(0.5 - values[0], values[-1] - 0.5), distance)


def chance_gaps(size: int, samples: int, confidence: float) -> Gaps:
    """Return the gaps that a random matrix of this many entries stays within so often."""
    furthest = fair_coin(samples).inv_cdf((1 + confidence ** (1 / size)) / 2)
    return Gaps(furthest - 0.5, sqrt(log(2 / (1 - confidence)) / (2 * size)))


def bias(histogram: Sequence[int]) -> Bias:
    """Return the magnitude of the mean of points that lie around the unit circle like this."""
    samples = sum(histogram)
    total = sum(rect(count, tau * i / len(histogram)) for i, count in enumerate(histogram))
    return Bias(abs(total) / samples, abs(total) / sqrt(samples / 2))
