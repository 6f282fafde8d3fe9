# SPDX-License-Identifier: GPL-2.0-only
"""Cycles per byte on ARM cores, estimated by models."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from common.host import TOP, Failure, output, say
from common.markdown import table

from . import program
from .program import DISK_CIPHERS, Case, Program
from .report import SECTORS, Report, joined

# For each architecture, its model and the cores of which that gives the cycles
MODELS = {
    "armhf": ("a7-cycles", {"cycles": "Cortex-A7"}),
    "arm64": ("a64-cycles", {"a53": "Cortex-A53", "a72": "Cortex-A72"}),
}

LONG = 65536
KEY_SIZE = 32


def all_cases(harness: Program) -> Iterator[Case]:
    for case in harness.subjects(SECTORS[0]):
        yield case
        if case.algorithm in DISK_CIPHERS:
            yield case._replace(size=SECTORS[1])
            if case.operation == "encrypt":
                yield Case(case.driver, "setkey", KEY_SIZE)
            if case.driver == "mystrium-neon":
                for size in SECTORS:
                    yield Case(case.driver, f"{case.operation}-in-place", size)
            if case.driver.endswith("-neon"):
                yield case._replace(size=LONG)


def parse_cycles(report: str, fields: Sequence[str]) -> list[int]:
    calls = re.findall(r"(?m)^\w+: calls=1 (.*)", report)
    if len(calls) != 1:
        raise Failure(f"the model did not report exactly one call: {report!r}")
    values = dict(word.split("=") for word in calls[0].split())
    return [int(values[field]) for field in fields]


def runnable(case: Case) -> Case:
    return Case(case.driver, "encrypt", min(SECTORS)) if case.operation == "setkey" else case


def measure(arch: str, words: Sequence[str] = (), profile: bool = False) -> dict[Case, list[float]]:
    """Return the cycles per byte on each core, for the rows that have all of these words."""
    model, cores = MODELS[arch]
    harness = program.build(arch)
    cases = program.select(all_cases(harness), words)
    harness.check(map(runnable, cases))

    def per_byte(case: Case) -> list[float]:
        function = "traced_setkey" if case.operation == "setkey" else "traced_run"
        options = ["--function", function, *["--profile"] * profile, "--", str(harness.path)]
        report = output(TOP / "scripts" / model, *options, "once", *runnable(case).words)
        if profile:
            say(f"{case} {report}")
        return [cycles / case.size for cycles in parse_cycles(report, list(cores))]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(cases, pool.map(per_byte, cases), strict=True))


def rows(figures: dict[Case, list[float]], disk: bool) -> Iterator[list[object]]:
    """Give the directions of a driver one row."""

    def line(case: Case) -> tuple[str, bool, bool, int]:
        return case.driver, case.operation == "setkey", "place" in case.operation, -case.size

    cases = sorted((c for c in figures if (c.algorithm in DISK_CIPHERS) == disk), key=line)
    for (driver, setkey, _, size), grouped in groupby(cases, line):
        group = list(grouped)
        cores = zip(*(figures[case] for case in group), strict=True)
        costs = [f"{core[0] * -size:.0f} a key" if setkey else joined(core) for core in cores]
        yield [f"`{driver}`", " / ".join(case.operation for case in group), -size, *costs]


def estimate(arch: str) -> Report:
    def lead(core: int, size: int) -> float:
        return min(
            figures[Case("adiantum-neon", direction, size)][core]
            / figures[Case("mystrium-neon", direction, size)][core]
            for direction in ("encrypt", "decrypt")
        )

    figures, cores = measure(arch), MODELS[arch][1].values()
    layout = "Cycles per byte, **estimated by a model**.", ["Driver", "Operation", "Bytes", *cores]
    return Report(
        {arch: table(*layout, rows(figures, disk=True))},
        {arch: table(*layout, rows(figures, disk=False))},
        {core: [lead(number, size) for size in SECTORS] for number, core in enumerate(cores)},
    )
