# SPDX-License-Identifier: GPL-2.0-only
"""What is measured, its targets, and the rows that results are printed as."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from .host import BenchError

DIRECTIONS = ("encrypt", "decrypt")
ENCRYPT = ("encrypt",)
HASH = ("hash",)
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


@dataclass(frozen=True)
class Target:
    text: str
    low: float = -inf
    high: float = inf
    goal: float | None = None

    def verdict(self, values: Sequence[float]) -> str:
        if not all(self.low <= value <= self.high for value in values):
            return "**missed**"
        if self.goal is None:
            return "met"
        return "met, goal met" if max(values) <= self.goal else "met, goal missed"


def at_most(limit: float, goal: float | None = None) -> Target:
    return Target(f"≤ {limit}" + (f", goal {goal}" if goal else ""), high=limit, goal=goal)


def at_least(limit: float) -> Target:
    return Target(f"≥ {limit}", low=limit)


def near(value: float) -> Target:
    return Target(f"{value} ± 5%", 0.95 * value, 1.05 * value)


@dataclass(frozen=True)
class Entry:
    """One line of a method's table. The drivers and operations are those of subjects/*.c."""

    driver: str
    size: int
    target: Target | None = None
    operations: tuple[str, ...] = DIRECTIONS
    # For native timing: the target is for our speed over that of the fastest of these drivers.
    # Without any, it is for a long message's cost per byte over a sector's.
    rivals: tuple[str, ...] = ()

    @property
    def cases(self) -> list[Case]:
        return [Case(self.driver, operation, self.size) for operation in self.operations]


def select(entries: Iterable[Entry], words: Sequence[str]) -> list[Case]:
    """Return the cases that have all of these words in their rows."""
    chosen = [case for entry in entries for case in entry.cases if set(words) <= set(case.words)]
    if not chosen:
        raise BenchError(f"no row has the words: {' '.join(words)}")
    return chosen


def format_row(case: Case, value: float) -> str:
    return f"{case} {value:.2f}"
