# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per byte inside Debian's stock kernels, counted under QEMU's -icount."""

import re
import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from common.host import Failure, output
from common.markdown import table
from common.targets import GUEST, Target

from .report import SECTOR, SECTORS, Report, joined


class Machine(NamedTuple):
    target: Target
    cpu: str
    # The back ends that the kernel must choose for Mystrium and for Adiantum's ChaCha and NH
    mystrium: str
    chacha: str
    nh: str
    headline: str = ""  # the README's row, for a CPU of which we have no better figure

    @property
    def has_simd(self) -> bool:
        return self.nh != "generic"


MACHINES = [
    # Not the Cortex-A7: there the kernel picks scalar ChaCha, whose count would flatter us.
    Machine(Target("armhf"), "cortex-a15", "neon", "neon", "neon"),
    Machine(Target("arm64"), "cortex-a53", "neon", "neon", "neon"),
    Machine(Target("amd64"), "core2duo", "ssse3", "simd", "sse2"),
    Machine(Target("armel", "6.1"), "arm1176", "armv6", "arm", "generic"),
    Machine(Target("riscv64"), "rv64", "generic", "generic", "generic", "RV64GC"),
]

# The words of a job in icount-guest.sh, but for its number and its size
Job = tuple[str, ...]
NULL = "disk", "cipher_null-ecb", "ecb(cipher_null)", "0"
MYSTRIUM = "disk", "xymmer-mystrium-plain64", "mystrium(xymmer)", "32"
ADIANTUM = "disk", "xchacha12,aes-adiantum-plain64", "adiantum(xchacha12,aes)", "32"
XTS = "disk", "aes-xts-plain64", "xts(aes)", "64"
DISKS = {"Mystrium": MYSTRIUM, "Adiantum": ADIANTUM, "AES-256-XTS": XTS}
BENCHMARKS = [("benchmark", "xymmer-mystrium"), ("benchmark", "xchacha12,aes-adiantum")]
MESSAGES = [("call", "mystrium", "32", str(size)) for size in (4096, 65536)]

# Authenticated disks: the algorithm, dm-crypt's cipher, and the sizes of its key and its tags
SANSE = "sanse(xymmer)", "capi:sanse(xymmer)-plain64", "32", "16"
CHACHA, WITH_HMAC = "rfc7539(chacha20,poly1305)", f"authenc(hmac(sha256),{ADIANTUM[2]})"
TAGGED = {
    "Xymmer-SANSE": SANSE,
    "ChaCha20-Poly1305": (CHACHA, f"capi:{CHACHA}-random", "32", "28"),
    "Adiantum with HMAC-SHA256": (WITH_HMAC, f"capi:{WITH_HMAC}-plain64", "64", "32"),
}
JOURNAL = {"on": "J", "off": "D"}

# Each other algorithm and its key size, with those of the usual choice for its job
RIVALS = {
    "xymmer 32": "hmac(sha256) 32",
    "xymmer-stream 32": "chacha20 32",
    "gimli 32": "rfc7539(chacha20,poly1305) 32",
    "gimli-256 0": "blake2s 0",
    **{f"chaskey{rounds} 16": "hmac(sha256) 32" for rounds in ("", 12, 16)},
    "cryptmt3 32": "chacha20 32",
    "ecb(mysterion) 16": "ecb(aes) 16",
    "xts(mysterion) 32": "xts(aes) 32",
    "cmac(mysterion) 16": "cmac(aes) 16",
}
# A rival that uses AES or SHA instructions, or that lacks its assembly, is not what a Pi runs.
UNFAIR_RIVAL = r"-ce\b|generic"


class Count(NamedTuple):
    driver: str
    per_byte: list[float]  # to hash, or to encrypt and to decrypt


def parse_count(console: str, number: int) -> Count:
    """Of an operation's counts the lowest stands, since the kernel's housekeeping only adds."""
    lines = re.findall(rf"(?m)^@ {number} (\S+) (\w+) (\d+) ([1-9]\d*)\r?$", console)
    if len({driver for driver, *_ in lines}) != 1:
        raise Failure(f"job {number} did not run on one driver:\n{console}")
    operations = dict.fromkeys(operation for _, operation, *_ in lines)
    counts = [min(int(n) / int(size) for _, o, n, size in lines if o == op) for op in operations]
    return Count(lines[0][0], counts)


def call(name_and_key_size: str, size: int = SECTOR) -> Job:
    return "call", *name_and_key_size.split(), str(size)


def disk(cipher: Job, size: int) -> Job:
    return *cipher, str(size)


def jobs_of(machine: Machine) -> list[Job]:
    jobs = [disk(cipher, size) for cipher in (NULL, *DISKS.values()) for size in SECTORS]
    if machine.has_simd:
        jobs += BENCHMARKS + MESSAGES
    if machine.mystrium == "neon":
        jobs += map(call, dict.fromkeys([*RIVALS.values(), *RIVALS]))
        jobs += [("tagged", *cipher, "D") for cipher in TAGGED.values()]
        jobs += [("tagged", *SANSE, "J"), *(("wear", *SANSE, mode) for mode in JOURNAL.values())]
    return jobs


def boot(machine: Machine, jobs: list[Job], *programs: Path) -> dict[Job, Count]:
    target = machine.target
    with TemporaryDirectory(prefix="mystrium-") as directory:
        modules, script = Path(directory, "modules"), Path(directory, "jobs")
        target.build(modules)
        lines = (shlex.join([job[0], str(n), *job[1:]]) for n, job in enumerate(jobs))
        script.write_text("\n".join(lines))
        console = output(
            *(GUEST, "run", target.arch, target.kernel, modules),
            *(Path(__file__).with_name("icount-guest.sh"), script, *programs),
            GUEST_ACCEL="tcg",
            # The kernel's self-tests would keep the CPU busy long after the boot.
            GUEST_APPEND="cryptomgr.notests=1",
            GUEST_CPU=machine.cpu,
            GUEST_ICOUNT="1",
            GUEST_SMP="1",
        )
    return {job: parse_count(console, number) for number, job in enumerate(jobs)}


def check_drivers(machine: Machine, counts: dict[Job, Count]) -> None:
    patterns = {
        MYSTRIUM[2]: rf"mystrium\(xymmer-{machine.mystrium}\)",
        ADIANTUM[2]: rf"adiantum\(xchacha12-{machine.chacha},[^,]+,nhpoly1305-{machine.nh}\)",
        XTS[2]: r"(?!.*(-ce\b|aesni)).*",
        SANSE[0]: rf"sanse\(xymmer-{machine.mystrium}\)|-",
        WITH_HMAC: r"(?!.*-ce\b).*sha256-\S*neon.*xchacha12-neon.*nhpoly1305-neon.*",
        CHACHA: r"rfc7539\(chacha20-neon,poly1305-neon\)",
    }
    for job, (driver, _) in counts.items():
        wrong = any(not re.fullmatch(patterns[name], driver) for name in patterns if name in job)
        if wrong or (job in map(call, RIVALS.values()) and re.search(UNFAIR_RIVAL, driver)):
            raise Failure(f"on {machine.cpu}, {' '.join(job)} ran on {driver}")


def ratios(dividends: list[float], divisors: list[float]) -> list[float]:
    return [a / b for a, b in zip(dividends, divisors, strict=True)]


def disk_leads(counts: dict[Job, Count], size: int) -> list[float]:
    """These are of the whole path. The null cipher does work of its own, so it is no baseline."""
    return ratios(*(counts[disk(cipher, size)].per_byte for cipher in (ADIANTUM, MYSTRIUM)))


def disk_rows(cpu: str, counts: dict[Job, Count]) -> Iterator[list[object]]:
    for size in SECTORS:
        costs = [joined(counts[disk(cipher, size)].per_byte) for cipher in (NULL, *DISKS.values())]
        yield [cpu, size, *costs, joined(disk_leads(counts, size))]


def tagged_rows(cpu: str, counts: dict[Job, Count]) -> Iterator[list[object]]:
    for name, cipher in TAGGED.items():
        count, ours = (counts["tagged", *job, "D"].per_byte for job in (cipher, SANSE))
        yield [cpu, name, joined(count), joined(ratios(count, ours))]


def journal_rows(cpu: str, counts: dict[Job, Count]) -> Iterator[list[object]]:
    for state, mode in JOURNAL.items():
        instructions, written = (counts[job, *SANSE, mode].per_byte for job in ("tagged", "wear"))
        yield [cpu, state, joined(instructions), *(f"{ratio:.2f}" for ratio in written)]


def long_row(cpu: str, counts: dict[Job, Count]) -> list[object]:
    ours, theirs, sector, long = (counts[job].per_byte for job in BENCHMARKS + MESSAGES)
    return [cpu, *map(joined, (ours, theirs, ratios(theirs, ours), ratios(long, sector)))]


def rival_rows(cpu: str, counts: dict[Job, Count]) -> Iterator[list[object]]:
    for ours, rival in ((counts[call(a)], counts[call(b)]) for a, b in RIVALS.items()):
        cells = [cell for c in (ours, rival) for cell in (f"`{c.driver}`", joined(c.per_byte))]
        yield [cpu, *cells, joined(ratios(ours.per_byte, rival.per_byte))]


def count() -> Report:
    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(MACHINES, pool.map(boot, MACHINES, map(jobs_of, MACHINES)), strict=True))
    for machine, counts in results.items():
        check_drivers(machine, counts)

    neon = {m.cpu: counts for m, counts in results.items() if m.mystrium == "neon"}
    counted = "**counted under emulation**."
    fio = table(
        f"fio's instructions per byte (write / read), {counted}",
        ["CPU", "Sector", "No cipher", *DISKS, "Adiantum's over Mystrium's"],
        (row for machine, counts in results.items() for row in disk_rows(machine.cpu, counts)),
    )
    rivals = table(
        f"Instructions per byte (hash, or encrypt / decrypt), {counted}",
        ["CPU", "Ours", "Count", "Rival", "Count", "Ours over the rival's"],
        (row for cpu, counts in neon.items() for row in rival_rows(cpu, counts)),
    )
    long = table(
        f"`cryptsetup benchmark`'s instructions per byte (encrypt / decrypt), {counted}",
        ["CPU", "Mystrium", "Adiantum", "The lead that it shows", "A 64 KiB call over a sector's"],
        (long_row(m.cpu, counts) for m, counts in results.items() if m.has_simd),
    )
    tagged = table(
        f"fio's instructions per byte (write / read), without a journal, {counted}",
        ["CPU", "Cipher", "Count", "That over Xymmer-SANSE's"],
        (row for cpu, counts in neon.items() for row in tagged_rows(cpu, counts)),
    )
    journal = table(
        f"Xymmer-SANSE's instructions, and the disk's bytes, for each byte, {counted}",
        ["CPU", "Journal", "Write / read", "Sequential writes", "Random 4 KiB, each synced"],
        (row for cpu, counts in neon.items() for row in journal_rows(cpu, counts)),
    )
    others = {"icount": rivals, "tagged": tagged, "journal": journal}
    leads = {
        machine.headline: [min(disk_leads(counts, size)) for size in SECTORS]
        for machine, counts in results.items()
        if machine.headline
    }
    return Report({"fio": fio, "long": long}, others, leads)
