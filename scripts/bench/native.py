# SPDX-License-Identifier: GPL-2.0-only
"""MB/s on this x86-64 CPU, from short samples of all the cases in turn."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from . import program
from .figures import DIRECTIONS, LONG_MESSAGES, SECTORS, Case, Figures, cases, select
from .host import BenchError, say

ROUNDS = 301
PEERS = ("adiantum-avx2", "adiantum-avx512")
CASES = [
    *cases(["mystrium-avx2", *PEERS, "mystrium-generic"], DIRECTIONS, SECTORS + LONG_MESSAGES),
]


def cpu_model() -> str:
    """Name the family and model too, because a hypervisor may blur the name."""
    fields = dict(re.findall(r"^(.*?)\t*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def parse_samples(chosen: Sequence[Case], text: str) -> Figures:
    """Turn lines of picoseconds per byte into the median MB/s of each column."""
    rounds = [[int(word) for word in line.split()] for line in text.splitlines()]
    if not rounds or any(len(samples) != len(chosen) or 0 in samples for samples in rounds):
        raise BenchError("the harness gave incomplete samples")
    return {case: 1e6 / median(row[i] for row in rounds) for i, case in enumerate(chosen)}


def measure(words: Sequence[str] = ()) -> Figures:
    if platform.machine() != "x86_64":
        raise BenchError("the native benchmark needs an x86-64 host")
    chosen = sorted(select(CASES, words), key=lambda case: (case.size, case.operation))
    harness = program.build("amd64")
    drivers = harness.drivers()
    if "mystrium-avx2" not in drivers:
        raise BenchError("this CPU has no AVX2, so the AVX2 drivers cannot be timed here")
    for driver in sorted({case.driver for case in chosen} - drivers):
        say(f"this CPU cannot run {driver}")
    chosen = select((case for case in chosen if case.driver in drivers), words)
    say(f"timing {ROUNDS} rounds on {cpu_model()}")
    arguments = [word for case in chosen for word in case.words]
    return parse_samples(chosen, harness.run("time", str(ROUNDS), *arguments).decode())
