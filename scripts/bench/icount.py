#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Count instructions per byte inside Linux 6.12, under QEMU's -icount.

Each figure is net of the null cipher's, on the same path, at the same size and in the same boot.
These are counts under emulation, not speeds.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
KERNEL = "6.12"

# Not the Cortex-A7: there the kernel picks scalar ChaCha, whose count would flatter us.
CPUS = {"armhf": "cortex-a15", "arm64": "cortex-a53"}
COMPILERS = {"armhf": "arm-linux-gnueabihf-gcc", "arm64": "aarch64-linux-gnu-gcc"}

DIRECTIONS = ("encrypt", "decrypt")

# Most passes of a job must be this near to its lowest, in instructions per byte. The kernel's
# housekeeping adds a little to every pass, and now and then a lot to one.
MAX_SPREAD = 0.02


class CountError(RuntimeError):
    """There is no count, or it cannot be trusted."""


@dataclass(frozen=True)
class Algorithm:
    title: str
    name: str  # asked for by name as users do, so that the kernel chooses the driver
    driver: str  # a pattern for the one that it must choose
    key_size: int
    iv_size: int
    dm_cipher: str = "-"


NULL = Algorithm("null cipher", "ecb(cipher_null)", "ecb-cipher_null", 0, 0, "cipher_null-ecb")
MYSTRIUM = Algorithm(
    "Mystrium", "mystrium(xymmer)", r"mystrium\(xymmer-neon\)", 32, 32, "xymmer-mystrium-plain64"
)
ADIANTUM = Algorithm(
    "Adiantum",
    "adiantum(xchacha12,aes)",
    r"adiantum\(xchacha12-neon,[^,]+,nhpoly1305-neon\)",
    32,
    32,
    "xchacha12,aes-adiantum-plain64",
)


@dataclass(frozen=True)
class Job:
    path: str  # a mode of icount-guest.c
    algorithm: Algorithm
    size: int

    def __str__(self) -> str:
        return f"{self.algorithm.title} through {self.path} at {self.size} bytes"

    @property
    def null(self) -> "Job":
        return replace(self, algorithm=NULL)


@dataclass(frozen=True)
class Comparison:
    """Our algorithm beside a rival, or without one beside its own cost for a sector."""

    path: str
    size: int
    ours: Algorithm
    rival: Algorithm | None
    targets: Mapping[str, float] = field(default_factory=dict)

    @property
    def jobs(self) -> tuple[Job, Job]:
        ours = Job(self.path, self.ours, self.size)
        return ours, replace(ours, algorithm=self.rival) if self.rival else replace(ours, size=4096)


SECTOR_TARGETS = {"armhf": 0.55, "arm64": 0.40}
LONG_TARGETS = dict.fromkeys(CPUS, 2.2)

COMPARISONS = (
    Comparison("dm-crypt", 4096, MYSTRIUM, ADIANTUM, SECTOR_TARGETS),
    Comparison("dm-crypt", 512, MYSTRIUM, ADIANTUM, SECTOR_TARGETS),
    Comparison("AF_ALG", 64 * 1024, MYSTRIUM, None, LONG_TARGETS),
    Comparison("AF_ALG", 640 * 1024, MYSTRIUM, None, LONG_TARGETS),
)


@dataclass(frozen=True)
class Row:
    cpu: str
    path: str
    name: str
    direction: str
    size: int
    per_byte: float
    rival: str
    rival_per_byte: float
    null_per_byte: float  # what has been taken off per_byte
    target: float | None  # the highest ratio allowed

    @property
    def ratio(self) -> float:
        return self.per_byte / self.rival_per_byte

    @property
    def met(self) -> bool:
        return self.target is None or self.ratio <= self.target

    def __str__(self) -> str:
        verdict = f" (target {self.target:.2f}: {'met' if self.met else 'MISSED'})"
        return (
            f"{self.cpu} {self.path:8} {self.direction} {self.size:6}"
            f"  null {self.null_per_byte:.3f}  {self.name} {self.per_byte:.3f}"
            f"  {self.rival} {self.rival_per_byte:.3f}  ratio {self.ratio:.3f}"
        ) + (verdict if self.target else "")


def check_driver(job: Job, report: str) -> None:
    """The registry holds one reference to each driver, so a second one is the job's."""
    entries = re.findall(
        r"^name +: (.+)\ndriver +: (.+)\n(?:.+\n)*?refcnt +: (\d+)$", report, re.MULTILINE
    )
    used = [driver for name, driver, refs in entries if name == job.algorithm.name and refs != "1"]
    if len(used) != 1 or not re.fullmatch(job.algorithm.driver, used[0]):
        raise CountError(f"{job} ran on {used or 'no driver'}, not on {job.algorithm.driver}")


def gross_per_byte(job: Job | str, report: str, direction: str) -> float:
    passes = re.findall(rf"^pass {direction} (\d+) (\d+) (\d+)$", report, re.MULTILINE)
    if len(passes) < 3:
        raise CountError(f"{job}: too few passes to {direction}")
    if any(int(idle) for _, _, idle in passes):
        raise CountError(f"{job}: the guest idled, which would count as instructions")
    counts = [int(elapsed) / int(size) for size, elapsed, _ in passes]
    if statistics.median(counts) - min(counts) > MAX_SPREAD:
        raise CountError(f"{job}: the passes disagree: {', '.join(f'{n:.3f}' for n in counts)}")
    return min(counts)


def all_jobs() -> list[Job]:
    compared = [job for comparison in COMPARISONS for job in comparison.jobs]
    return list(dict.fromkeys([job.null for job in compared] + compared))


def rows(arch: str, reports: Mapping[Job, str]) -> list[Row]:
    """Check what the guest printed for each job, and work out the comparisons."""

    def gross(job: Job, direction: str) -> float:
        check_driver(job, reports[job])
        return gross_per_byte(job, reports[job], direction)

    def net(job: Job, direction: str) -> float:
        cost = gross(job, direction) - gross(job.null, direction)
        if cost <= MAX_SPREAD:
            raise CountError(f"{job} cost no more than the null cipher")
        return cost

    def row(comparison: Comparison, direction: str) -> Row:
        ours, rival = comparison.jobs
        return Row(
            cpu=CPUS[arch],
            path=ours.path,
            name=ours.algorithm.title,
            direction=direction,
            size=ours.size,
            per_byte=net(ours, direction),
            rival=rival.algorithm.title if comparison.rival else f"{rival.size}-byte sector",
            rival_per_byte=net(rival, direction),
            null_per_byte=gross(ours.null, direction),
            target=comparison.targets.get(arch),
        )

    return [row(comparison, direction) for comparison in COMPARISONS for direction in DIRECTIONS]


def run(*command: str | Path, **environment: str) -> None:
    try:
        subprocess.run(
            command,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=True,
        )
    except FileNotFoundError as error:
        raise CountError(f"{command[0]} is missing; run make setup") from error
    except subprocess.CalledProcessError as error:
        raise CountError(f"{command[0]} failed:\n{error.stdout.decode(errors='replace')}") from None


def job_line(job: Job) -> str:
    algorithm = job.algorithm
    return (
        f"{job.path} {algorithm.name} {algorithm.dm_cipher}"
        f" {algorithm.key_size} {algorithm.iv_size} {job.size}"
    )


def boot(arch: str, script: str, jobs: Sequence[str], *files: Path) -> list[str]:
    """Return a guest script's report for each job."""
    guest = TOP / "scripts/guest"
    with tempfile.TemporaryDirectory(prefix="mystrium-") as directory:
        share = Path(directory)
        built, job_list = share / "modules", share / "jobs"
        job_list.write_text("".join(f"{number} {job}\n" for number, job in enumerate(jobs)))
        run(guest, "build", arch, KERNEL, TOP, built)
        run(
            *(guest, "run", arch, KERNEL, built, HERE / script, job_list),
            *files,
            GUEST_ACCEL="tcg",
            # The kernel's self-tests would keep the CPU busy long after the boot.
            GUEST_APPEND="cryptomgr.notests=1",
            GUEST_CPU=CPUS[arch],
            GUEST_ICOUNT="1",
            GUEST_SHARE=directory,
            GUEST_SMP="1",
        )
        return [(share / str(number)).read_text() for number in range(len(jobs))]


def run_jobs(arch: str, jobs: list[Job]) -> dict[Job, str]:
    """Return what icount-guest.c printed for each job, all in one boot."""
    with tempfile.TemporaryDirectory(prefix="mystrium-") as directory:
        program = Path(directory, "icount-guest")
        flags = ("-O2", "-Wall", "-Wextra", "-Werror", "-static")
        run(COMPILERS[arch], *flags, "-o", program, HERE / "icount-guest.c")
        reports = boot(arch, "icount-guest.sh", [job_line(job) for job in jobs], program)
        return dict(zip(jobs, reports, strict=True))


def count(arch: str) -> list[Row]:
    """Build the modules, boot a guest and make every comparison. A missed target is no error."""
    return rows(arch, run_jobs(arch, all_jobs()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", nargs="*", default=list(CPUS), help=f"{' or '.join(CPUS)} (both)")
    arches = parser.parse_args().arch
    if not set(arches) <= CPUS.keys():
        parser.error(f"arch is one of: {', '.join(CPUS)}")
    try:
        for arch in arches:
            print(*count(arch), sep="\n", flush=True)
    except CountError as error:
        sys.exit(f"icount: {error}")


if __name__ == "__main__":
    main()
