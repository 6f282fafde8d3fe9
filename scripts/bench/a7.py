# SPDX-License-Identifier: GPL-2.0-only
"""Cortex-A7 cycles per byte, estimated by scripts/a7-cycles."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from . import program
from .figures import ENCRYPT, HASH, LONG_MESSAGES, SECTORS, Case, Entry, at_most, near, select
from .host import TOP, BenchError, output

KEY_SIZE = 32
# Operations of every driver that has "encrypt". The bytes of the first are the key's.
SETKEY = "setkey"
WITH_SETKEY = "setkey+encrypt"
IN_PLACE = ("encrypt-in-place", "decrypt-in-place")

ENTRIES = [
    Entry("mystrium-neon", 4096, at_most(4.6)),
    Entry("mystrium-neon", 512, at_most(6.15)),
    *(Entry("mystrium-neon", size, operations=IN_PLACE) for size in SECTORS),
    Entry("mystrium-generic", 4096, at_most(12.5, goal=11.0)),
    Entry("mystrium-generic", 512),
    Entry("adiantum-neon", 4096, near(10.49)),
    Entry("adiantum-neon", 512, near(15.07)),
    *(Entry("mystrium-neon", size, at_most(8.0)) for size in LONG_MESSAGES),
    Entry("adiantum-neon", 65536),
    *(Entry("mystrium-neon", size, operations=(WITH_SETKEY,)) for size in SECTORS),
    Entry("mystrium-neon", KEY_SIZE, operations=(SETKEY,)),
    Entry("mystrium-generic", KEY_SIZE, operations=(SETKEY,)),
    Entry("adiantum-neon", KEY_SIZE, operations=(SETKEY,)),
]
OTHER_ENTRIES = [
    Entry("xymmer-neon", 4096, at_most(1.25), HASH),
    Entry("xymmer-generic", 4096, operations=HASH),
    Entry("xymmer-stream-neon", 4096, at_most(2.8), ENCRYPT),
    Entry("xymmer-stream-generic", 4096, operations=ENCRYPT),
    Entry("gimli-neon", 4096, at_most(56)),
    Entry("gimli-generic", 4096),
    Entry("gimli-256-neon", 4096, at_most(56), HASH),
    Entry("gimli-256-generic", 4096, operations=HASH),
    Entry("chaskey-generic", 4096, at_most(5.0), HASH),
    Entry("chaskey12-generic", 4096, operations=HASH),
    Entry("chaskey16-generic", 4096, operations=HASH),
    Entry("cryptmt3-neon", 4096, at_most(8.0), ENCRYPT),
    Entry("cryptmt3-generic", 4096, operations=ENCRYPT),
    Entry("mysterion-generic", 4096, at_most(480, goal=325)),
    Entry("ecb-mysterion-neon", 4096, at_most(80)),
    Entry("ecb-mysterion-generic", 4096),
]


def parse_cycles(report: str) -> int:
    found = re.findall(r"^\w+: calls=1 .*\bcycles=(\d+)", report, re.MULTILINE)
    if len(found) != 1:
        raise BenchError(f"a7-cycles did not report exactly one call: {report!r}")
    return int(found[0])


def cycles(harness: program.Program, case: Case, profile: bool) -> int:
    def trace(function: str, traced: Case) -> int:
        options = ["--function", function, *["--profile"] * profile]
        command = ["--", str(harness.path), "once", *traced.words]
        report = output(TOP / "scripts/a7-cycles", *options, *command)
        if profile:
            print(case, report, file=sys.stderr)
        return parse_cycles(report)

    if case.operation == SETKEY:
        return trace("traced_setkey", Case(case.driver, "encrypt", min(SECTORS)))
    if case.operation == WITH_SETKEY:
        encrypt = case._replace(operation="encrypt")
        return trace("traced_setkey", encrypt) + trace("traced_run", encrypt)
    return trace("traced_run", case)


def measure(words: Sequence[str] = (), profile: bool = False) -> Iterator[tuple[Case, float]]:
    chosen = select(ENTRIES + OTHER_ENTRIES, words)
    harness = program.build("armhf")
    harness.check(case.driver for case in chosen)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(lambda case: (case, cycles(harness, case, profile) / case.size), chosen)
