# SPDX-License-Identifier: GPL-2.0-only
"""Building sampler.c, running it on every CPU, and giving its counts their shape."""

import os
from array import array
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

from common.host import output, pipe

SOURCE = Path(__file__).with_name("sampler.c")
BITS = 512
HALF = BITS // 2
ANGLES = 256
WIDTHS, SMALL_ROUNDS = (5, 6), (6, 12)


class Matrix(NamedTuple):
    """Of so many samples, flipping input bit x flipped output bit y in flips[y][x]."""

    flips: list[list[int]]
    samples: int


# By the number of rounds and the sign of f(in): how many samples fell in each part of the circle
Histograms = dict[tuple[int, str], list[int]]
# By the width of a word and the number of rounds: how often two output words had each value
OutputPairs = dict[tuple[int, int], list[list[int]]]


class Sampler:
    def __init__(self, directory: Path) -> None:
        self.program = directory / "sampler"
        self.jobs = len(os.sched_getaffinity(0))
        output("gcc", "-O3", "-march=native", "-Wall", "-Wextra", SOURCE, "-o", self.program)

    def count(self, experiment: str, samples: int) -> list[int]:
        def share(bounds: tuple[int, int]) -> bytes:
            return pipe(self.program, experiment, *map(str, bounds))

        bounds = (samples * job // self.jobs for job in range(self.jobs + 1))
        with ThreadPoolExecutor(self.jobs) as pool:
            shares = [array("Q", counts) for counts in pool.map(share, pairwise(bounds))]
        return [sum(counts) for counts in zip(*shares, strict=True)]

    def avalanche(self, samples: int) -> dict[int, Matrix]:
        """Return the matrices by the number of rounds."""
        counts = self.count("avalanche", samples)
        stride = len(counts) // BITS
        # A round computes the first half of its output, and copies the second from its input.
        halves = [[[samples * (x == y) for x in range(BITS)] for y in range(HALF)]]
        halves += [[counts[at + y :: stride] for y in range(HALF)] for at in range(0, stride, HALF)]
        return {r: Matrix(new + old, samples) for r, (old, new) in enumerate(pairwise(halves), 1)}

    def bias(self, samples: int) -> Histograms:
        counts = self.count("bias", samples)
        histograms = [counts[at : at + ANGLES] for at in range(0, len(counts), ANGLES)]
        return {(2 + i // 2 * 2, "+-"[i % 2]): histogram for i, histogram in enumerate(histograms)}

    def small_words(self, blocks: int) -> OutputPairs:
        counts, side = self.count("small", blocks), 2 ** max(WIDTHS)
        rows = [counts[at : at + side] for at in range(0, len(counts), side)]
        return {
            (width, rounds): [row[: 2**width] for row in rows[i * side :][: 2**width]]
            for i, (width, rounds) in enumerate(product(WIDTHS, SMALL_ROUNDS))
        }
