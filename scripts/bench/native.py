# SPDX-License-Identifier: GPL-2.0-only
"""MB/s on this x86-64 CPU, from short samples of all the cases in turn."""

import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from common.host import Failure
from common.markdown import table

from . import program
from .program import DISK_CIPHERS, Case
from .report import SECTOR, SECTORS, Report, joined

ROUNDS = 301
DIRECTIONS = ("encrypt", "decrypt")
# The end of the operation's name, the size, and what the manual calls that
MESSAGES = [("", size, f"{size} bytes") for size in (*SECTORS, 65536, 655360)]
MESSAGES += [("-new-key", 65536, "As `cryptsetup benchmark`")]

# For each of our drivers, the kernel's Adiantum on a CPU that would choose it; the fastest counts.
# Without SSSE3 the kernel has no assembly for ChaCha, so SSE2 meets a stronger rival than it would.
RIVALS = {
    "mystrium-avx2": ("adiantum-avx2", "adiantum-avx512"),
    "mystrium-ssse3": ("adiantum-ssse3",),
    "mystrium-sse2": ("adiantum-ssse3",),
}
HEADLINES = {f"x86-64, {level}": f"mystrium-{level.lower()}" for level in ("SSE2", "SSSE3", "AVX2")}


def cpu_model() -> str:
    """Name the family and model too, because a hypervisor may blur the name."""
    fields = dict(re.findall(r"^(.*?)\t*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
    return f"{name} in a virtual machine" if "hypervisor" in fields["flags"].split() else name


def parse_samples(cases: Sequence[Case], text: str) -> dict[Case, float]:
    """Turn lines of femtoseconds per byte into the median MB/s of each column."""
    rounds = [[int(word) for word in line.split()] for line in text.splitlines()]
    if not rounds or any(len(samples) != len(cases) or 0 in samples for samples in rounds):
        raise Failure("the harness gave incomplete samples")
    return {case: 1e9 / median(row[i] for row in rounds) for i, case in enumerate(cases)}


def leads(speeds: dict[Case, float], driver: str, ending: str, size: int) -> list[float]:
    cases = [Case(driver, direction + ending, size) for direction in DIRECTIONS]
    return [
        speeds[case] / max(speeds.get(case._replace(driver=rival), 0) for rival in RIVALS[driver])
        for case in cases
    ]


def disk_rows(speeds: dict[Case, float]) -> Iterator[list[str]]:
    for driver in dict.fromkeys(case.driver for case in speeds if case.algorithm in DISK_CIPHERS):
        ours = (
            joined((speeds[Case(driver, direction + ending, size)] for direction in DIRECTIONS), 0)
            for ending, size, _ in MESSAGES
        )
        yield [f"`{driver}`", *ours]
        if driver in RIVALS:
            ratios = (joined(leads(speeds, driver, ending, size)) for ending, size, _ in MESSAGES)
            yield ["times Adiantum's", *ratios]


def other_rows(speeds: dict[Case, float]) -> Iterator[list[str]]:
    for driver in sorted({case.driver for case in speeds if case.algorithm not in DISK_CIPHERS}):
        directions = (speed for case, speed in speeds.items() if case.driver == driver)
        yield [f"`{driver}`", joined(directions, 0)]


def time() -> Report:
    if platform.machine() != "x86_64":
        raise Failure("the native benchmark needs an x86-64 host")
    harness = program.build("amd64")
    subjects = harness.subjects(SECTOR)
    if not any(case.driver == "adiantum-avx2" for case in subjects):
        raise Failure("this CPU lacks AVX2 or AES-NI, so the native comparison cannot run here")
    others = [case for case in subjects if case.algorithm not in DISK_CIPHERS]
    cases = [
        Case(case.driver, case.operation + ending, size)
        for ending, size, _ in MESSAGES
        for case in subjects
        if case.algorithm in DISK_CIPHERS
    ] + others
    harness.check(cases)
    samples = harness.run("time", str(ROUNDS), *(word for case in cases for word in case.words))
    speeds = parse_samples(cases, samples.decode())

    caption = f"MB/s on one core of an {cpu_model()}, **measured on hardware**."
    heading = ["Driver", *(title for _, _, title in MESSAGES)]
    return Report(
        {"native": table(caption, heading, disk_rows(speeds))},
        {"native": table(caption, ["Driver", "MB/s"], other_rows(speeds))},
        {
            cpu: [min(leads(speeds, driver, "", size)) for size in SECTORS]
            for cpu, driver in HEADLINES.items()
        },
    )
