# SPDX-License-Identifier: GPL-2.0-only
"""What is measured, and the rows that results are printed and stored as."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from .host import BenchError

DIRECTIONS = ("encrypt", "decrypt")
SECTORS = (4096, 512)
LONG_MESSAGES = (65536, 655360)


class Case(NamedTuple):
    driver: str
    operation: str
    size: int

    @property
    def words(self) -> tuple[str, str, str]:
        return self.driver, self.operation, str(self.size)

    def __str__(self) -> str:
        return " ".join(self.words)


Figures = dict[Case, float]


def cases(drivers: Sequence[str], operations: Sequence[str], sizes: Sequence[int]) -> list[Case]:
    return [Case(*fields) for fields in product(drivers, operations, sizes)]


def select(choices: Iterable[Case], words: Sequence[str]) -> list[Case]:
    """Keep the cases that have all of these words in their rows."""
    chosen = [case for case in choices if set(words) <= set(case.words)]
    if not chosen:
        raise BenchError(f"no row has the words: {' '.join(words)}")
    return chosen


def format_row(case: Case, value: float) -> str:
    return f"{case} {value:.2f}"
