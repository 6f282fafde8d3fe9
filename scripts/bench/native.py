# SPDX-License-Identifier: GPL-2.0-only
"""MB/s on this x86-64 CPU, from short samples of all the cases in turn."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from . import program
from .figures import ENCRYPT, HASH, LONG_MESSAGES, SECTORS, Case, Entry, at_least, at_most, select
from .host import BenchError, say

ROUNDS = 301
PEERS = ("adiantum-avx2", "adiantum-avx512")
ENTRIES = [
    Entry("mystrium-avx2", 4096, at_least(2.3), rivals=PEERS),
    Entry("mystrium-avx2", 512, at_least(2.0), rivals=PEERS),
    *(Entry("mystrium-avx2", size, at_most(2.2)) for size in LONG_MESSAGES),
    *(
        Entry(driver, size)
        for driver in ("mystrium-generic", *PEERS)
        for size in SECTORS + LONG_MESSAGES
    ),
]
OTHER_ENTRIES = [
    Entry("xymmer-avx2", 4096, None, HASH, rivals=("xymmer-generic",)),
    Entry("xymmer-generic", 4096, operations=HASH),
    Entry("xymmer-stream-avx2", 4096, None, ENCRYPT, rivals=("xymmer-stream-generic",)),
    Entry("xymmer-stream-generic", 4096, operations=ENCRYPT),
    Entry("gimli-avx2", 4096, rivals=("gimli-generic",)),
    Entry("gimli-generic", 4096),
    Entry("gimli-256-avx2", 4096, None, HASH, rivals=("gimli-256-generic",)),
    Entry("gimli-256-generic", 4096, operations=HASH),
    *(Entry(f"chaskey{rounds}-generic", 4096, operations=HASH) for rounds in ("", 12, 16)),
    Entry("cryptmt3-avx2", 4096, at_least(1.4), ENCRYPT, rivals=("cryptmt3-generic",)),
    Entry("cryptmt3-generic", 4096, operations=ENCRYPT),
    Entry("mysterion-generic", 4096),
    Entry("ecb-mysterion-generic", 4096),
]


def cpu_model() -> str:
    """Name the family and model too, because a hypervisor may blur the name."""
    fields = dict(re.findall(r"^(.*?)\t*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
    return f"{name} in a virtual machine" if "hypervisor" in fields["flags"].split() else name


def parse_samples(chosen: Sequence[Case], text: str) -> dict[Case, float]:
    """Turn lines of femtoseconds per byte into the median MB/s of each column."""
    rounds = [[int(word) for word in line.split()] for line in text.splitlines()]
    if not rounds or any(len(samples) != len(chosen) or 0 in samples for samples in rounds):
        raise BenchError("the harness gave incomplete samples")
    return {case: 1e9 / median(row[i] for row in rounds) for i, case in enumerate(chosen)}


def measure(words: Sequence[str] = ()) -> dict[Case, float]:
    if platform.machine() != "x86_64":
        raise BenchError("the native benchmark needs an x86-64 host")
    chosen = select(ENTRIES + OTHER_ENTRIES, words)
    chosen.sort(key=lambda case: (case.size, case.operation))
    harness = program.build("amd64")
    drivers = {driver for driver, _ in harness.subjects()}
    if "adiantum-avx2" not in drivers:
        raise BenchError("this CPU lacks AVX2 or AES-NI, so the native comparison cannot run here")
    for driver in sorted({case.driver for case in chosen} - drivers):
        say(f"this CPU cannot run {driver}")
    chosen = [case for case in chosen if case.driver in drivers]
    harness.check(case.driver for case in chosen)
    say(f"timing {ROUNDS} rounds on {cpu_model()}")
    arguments = [word for case in chosen for word in case.words]
    return parse_samples(chosen, harness.run("time", str(ROUNDS), *arguments).decode())
