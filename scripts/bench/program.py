# SPDX-License-Identifier: GPL-2.0-only
"""The C harness: built as kbuild would build the module, and checked before it is measured."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from common.host import TOP, Failure, need, output, pipe
from common.targets import Target, kernel_flags

from . import linux
from .answers import known_answers


class Case(NamedTuple):
    driver: str
    operation: str
    size: int

    @property
    def algorithm(self) -> str:
        return self.driver.rpartition("-")[0]

    @property
    def words(self) -> tuple[str, str, str]:
        return self.driver, self.operation, str(self.size)

    def __str__(self) -> str:
        return " ".join(self.words)


def select(cases: Iterable[Case], words: Sequence[str]) -> list[Case]:
    chosen = [case for case in cases if set(words) <= set(case.words)]
    if not chosen:
        raise Failure(f"no row has the words: {' '.join(words)}")
    return chosen


@dataclass(frozen=True)
class Program:
    target: Target
    path: Path

    def run(self, *words: str, stdin: bytes = b"") -> bytes:
        return pipe(*self.target.runner, self.path, *words, stdin=stdin)

    def subjects(self, size: int) -> list[Case]:
        """Return each driver and operation that this CPU can run."""
        words = self.run("list").decode().split()
        return [Case(*subject, size) for subject in zip(words[::2], words[1::2], strict=True)]

    def check(self, cases: Iterable[Case]) -> None:
        for subject in sorted({case._replace(size=0) for case in cases}):
            direction = subject.operation.partition("-")[0]
            answers = [a for a in known_answers(subject.algorithm) if a.operation == direction]
            if not answers:
                raise Failure(f"there is no model to check {subject.driver} {direction} against")
            for answer in answers:
                case = subject._replace(size=answer.size)
                if not self.run("apply", *case.words, stdin=answer.given).startswith(answer.wanted):
                    raise Failure(f"{case} gives the wrong bytes")


def build(arch: str) -> Program:
    target = Target(arch)
    if arch == "armel":
        target = Target(arch, "6.1")  # the rig's only kernel for ARMv6
        need(f"gcc-{target.triplet}", f"libc6-dev-{arch}-cross")
    directory = TOP / "build/bench" / arch
    output(
        *("make", "-sj2", "-f", TOP / "scripts/bench/harness/harness.mk", directory / "harness"),
        f"O={directory}",
        f"cpu={target.folder}",
        f"CROSS_COMPILE={target.tool('')}",
        f"CFLAGS={kernel_flags(target)}",
        f"LINUX={linux.source()}",
        f"PEER={' '.join(linux.LINKED[arch])}",
    )
    return Program(target, directory / "harness")


# The drivers of Mystrium's page. Each other algorithm is measured on one sector.
DISK_CIPHERS = ("mystrium", "adiantum")
