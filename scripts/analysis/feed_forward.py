# SPDX-License-Identifier: GPL-2.0-only
"""The bias of t ^ G512[6](t) on words of any width, by the formula on the security page."""

from cmath import rect
from collections import Counter
from collections.abc import Sequence
from math import cos, factorial, prod, sqrt, tau
from typing import NamedTuple

PAIRS_IN_A_BLOCK = 8
# 2^32 + 1 = 641 * 6700417
SMALL_FACTOR, LARGE_FACTOR = 641, 6700417

# Re(b(a)^3) by the frequency a. Those of a and of -a are equal, and may be given as one.
Spectrum = dict[int, float]


class Share(NamedTuple):
    """Of the predicted bias, how much was seen."""

    value: float
    error: float  # one standard deviation


def exact_spectrum(width: int) -> Spectrum:
    size = 1 << width
    halves = (divmod(x * y, size) for x in range(size) for y in range(size))
    counts = Counter(high - low for high, low in halves)

    def mean(a: int) -> complex:
        return sum(rect(n, tau * a * d / size) for d, n in counts.items()) / size / size

    return {a: (mean(a) ** 3).real for a in range(1, size)}


def full_spectrum() -> Spectrum:
    """For 32 bits, where only multiples of the large factor count and products are smooth."""

    def mean(k: int) -> complex:
        angle = 1j * tau * k / SMALL_FACTOR
        # The series of E[exp(angle * x * y)] and E[exp(-angle * x)], for x and y uniform in [0, 1)
        high = sum(angle**n / (factorial(n) * (n + 1) ** 2) for n in range(40))
        low = sum((-angle) ** n / factorial(n + 1) for n in range(40))
        return high * low / SMALL_FACTOR

    return {LARGE_FACTOR * k: 2 * (mean(k) ** 3).real for k in range(1, SMALL_FACTOR // 2 + 1)}


def _cosines(a: int, width: int) -> list[float]:
    return [cos(tau * ((a << i) % 2**width) / 2**width) for i in range(width)]


def chi_squared(spectrum: Spectrum, width: int) -> float:
    terms = [(weight, _cosines(a, width)) for a, weight in spectrum.items()]
    return sum(
        first * second * prod((1 + x * y) / 2 for x, y in zip(xs, ys, strict=True)) ** 2
        for first, xs in terms
        for second, ys in terms
    )


def blocks_for_one_deviation(spectrum: Spectrum, width: int) -> float:
    return 1 / (PAIRS_IN_A_BLOCK * chi_squared(spectrum, width))


def excess_density(spectrum: Spectrum, width: int) -> list[list[float]]:
    """How much more often than by chance a pair of output words has each value."""
    words = range(2**width)
    terms = [
        (weight, [prod(c for i, c in enumerate(_cosines(a, width)) if o >> i & 1) for o in words])
        for a, weight in spectrum.items()
    ]
    return [[sum(weight * c[x] * c[y] for weight, c in terms) for y in words] for x in words]


def measured_share(counts: Sequence[Sequence[int]], width: int) -> Share:
    """The mean excess density of these outputs, over chi squared: 1 as predicted, 0 if random."""
    spectrum = exact_spectrum(width)
    rows = zip(counts, excess_density(spectrum, width), strict=True)
    total = sum(n * excess for row in rows for n, excess in zip(*row, strict=True))
    pairs, expected = sum(map(sum, counts)), chi_squared(spectrum, width)
    return Share(total / pairs / expected, 1 / sqrt(pairs * expected))
