# SPDX-License-Identifier: GPL-2.0-only
"""Cycles per byte on ARM cores, estimated by models."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from common.host import TOP, Failure, output, say
from common.markdown import table

from . import program
from .program import DISK_CIPHERS, Case, Program
from .report import SECTOR, SECTORS, Report, joined


class Model(NamedTuple):
    arch: str
    cores: dict[str, str]  # by the name of its figure, each core's row in the README
    backend: str = "neon"  # which both ciphers are compared on
    rough: bool = False  # then only their sectors are costed


# By the name of its script, less "-cycles"
MODELS = {
    "a7": Model("armhf", {"cycles": "Cortex-A7"}),
    "a64": Model("arm64", {"a53": "Cortex-A53", "a72": "Cortex-A72"}),
    "aarch32": Model(
        "armhf", {"a53": "Cortex-A53, 32-bit", "a72": "Cortex-A72, 32-bit"}, rough=True
    ),
    "arm1176": Model("armel", {"cycles": "ARM1176"}, "armv6"),
}

LONG = 65536
KEY_SIZE = 32


def all_cases(harness: Program, model: Model) -> Iterator[Case]:
    for case in harness.subjects(SECTOR):
        is_compared = case.algorithm in DISK_CIPHERS and case.driver.endswith(model.backend)
        if case.algorithm not in DISK_CIPHERS:
            if model.backend == "neon" and not model.rough:
                yield case
        elif is_compared or not model.rough:
            yield from (case._replace(size=size) for size in SECTORS)
        if is_compared and not model.rough:
            yield case._replace(size=LONG)
            if case.operation == "encrypt":
                yield Case(case.driver, "setkey", KEY_SIZE)
            if case.algorithm == "mystrium":
                yield from (Case(case.driver, f"{case.operation}-in-place", n) for n in SECTORS)


def parse_cycles(report: str, fields: Sequence[str]) -> list[int]:
    calls = re.findall(r"(?m)^\w+: calls=1 (.*)", report)
    if len(calls) != 1:
        raise Failure(f"the model did not report exactly one call: {report!r}")
    values = dict(word.split("=") for word in calls[0].split())
    return [int(values[field]) for field in fields]


def runnable(case: Case) -> Case:
    return Case(case.driver, "encrypt", min(SECTORS)) if case.operation == "setkey" else case


def measure(name: str, words: Sequence[str] = (), profile: bool = False) -> dict[Case, list[float]]:
    """Return the cycles per byte on each core, for the rows that have all of these words."""
    model = MODELS[name]
    harness = program.build(model.arch)
    cases = program.select(all_cases(harness, model), words)
    harness.check(map(runnable, cases))

    def per_byte(case: Case) -> list[float]:
        function = "traced_setkey" if case.operation == "setkey" else "traced_run"
        options = ["--function", function, *["--profile"] * profile, "--", str(harness.path)]
        report = output(TOP / f"scripts/{name}-cycles", *options, "once", *runnable(case).words)
        if profile:
            say(f"{case} {report}")
        return [cycles / case.size for cycles in parse_cycles(report, list(model.cores))]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(cases, pool.map(per_byte, cases), strict=True))


def disk_table(caption: str, figures: dict[Case, list[float]], cores: Sequence[str]) -> str:
    """A row for each core and driver, and a column for each size."""

    def title(case: Case) -> str:
        return f"`{case.driver}`" + ", in place" * case.operation.endswith("-in-place")

    def cell(name: str, size: int, core: int) -> str:
        costs = [figures[c][core] for c in cases if (title(c), c.size) == (name, size)]
        return joined((cost * size for cost in costs), 0) if size == KEY_SIZE else joined(costs)

    cases = [case for case in figures if case.algorithm in DISK_CIPHERS]
    sizes = [size for size in (*SECTORS, LONG, KEY_SIZE) if any(c.size == size for c in cases)]
    columns = ["Cycles for a key" if size == KEY_SIZE else f"{size} bytes" for size in sizes]
    rows = [
        [core, name, *(cell(name, size, number) for size in sizes)]
        for number, core in enumerate(cores)
        for name in sorted(set(map(title, cases)))
    ]
    return table(caption, ["Core", "Driver", *columns], rows)


def other_rows(figures: dict[Case, list[float]]) -> Iterator[list[str]]:
    for driver in sorted({case.driver for case in figures if case.algorithm not in DISK_CIPHERS}):
        directions = (costs for case, costs in figures.items() if case.driver == driver)
        yield [f"`{driver}`", *map(joined, zip(*directions, strict=True))]


def estimate(name: str) -> Report:
    def lead(core: int, size: int) -> float:
        return min(
            figures[Case(f"adiantum-{model.backend}", direction, size)][core]
            / figures[Case(f"mystrium-{model.backend}", direction, size)][core]
            for direction in ("encrypt", "decrypt")
        )

    model, figures = MODELS[name], measure(name)
    cores, others = list(model.cores.values()), list(other_rows(figures))
    caption = f"Cycles per byte, **{'roughly ' * model.rough}estimated by a model**."
    return Report(
        {name: disk_table(caption, figures, cores)},
        {name: table(caption, ["Driver", *cores], others)} if others else {},
        {core: [lead(number, size) for size in SECTORS] for number, core in enumerate(cores)},
    )
