# SPDX-License-Identifier: GPL-2.0-only
"""The C harness: built as kbuild would build the module, and checked before it is measured."""

import hashlib
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import linux
from .answers import known_answers
from .figures import Case
from .host import PACKAGE, TOP, BenchError, need, output, pipe, say

KERNEL = "6.12"
PACKAGES = {
    "armhf": ("make", "libc6-dev-armhf-cross", "qemu-user"),
    "amd64": ("make", "libc6-dev"),
}
EMULATOR = {"armhf": ("qemu-arm", "-cpu", "cortex-a7"), "amd64": ()}

CODE_GENERATION = re.compile(r"-[Ofm]")
# These need the kernel's own run time: ftrace, its stack guard's place, its address space and
# stack alignment, thunks that it patches at boot, and its unwinder.
KERNEL_ONLY = re.compile(
    r"-(mfentry|mrecord-mcount|mstack-protector-guard|mcmodel|mpreferred-stack-boundary"
    r"|mindirect-branch|mfunction-return|fshort-wchar|fmacro-prefix-map|fplugin)"
)
# The same integer code, in objects that link with a hard-float C library
REPLACED = {"-msoft-float": "-mgeneral-regs-only"}


def parse_kbuild(log: str) -> tuple[str, list[str]]:
    """Return the compiler and those of its flags that shape the code, from a V=1 log."""
    command = re.search(r"^ *(\S*gcc.* -c -o \S*probe\.o) ", log, re.MULTILINE)
    if not command:
        raise BenchError("kbuild's log has no compiler command")
    compiler, *words = shlex.split(command[1])
    kept = [word for word in words if CODE_GENERATION.match(word) and not KERNEL_ONLY.match(word)]
    return compiler, [REPLACED.get(flag, flag) for flag in kept]


def kbuild_log(arch: str) -> str:
    with TemporaryDirectory() as directory:
        probe = Path(directory)
        (probe / "Kbuild").write_text("obj-m += probe.o\n")
        (probe / "probe.c").write_text('#include <linux/module.h>\nMODULE_LICENSE("GPL");\n')
        return output(TOP / "scripts/guest", "build", arch, KERNEL, probe, probe / "out", "V=1")


@dataclass(frozen=True)
class Program:
    arch: str
    path: Path

    def run(self, *words: str, stdin: bytes = b"") -> bytes:
        return pipe(*EMULATOR[self.arch], self.path, *words, stdin=stdin)

    def subjects(self) -> set[tuple[str, ...]]:
        """Return each driver and operation that this CPU can run."""
        return {tuple(line.split()) for line in self.run("list").decode().splitlines()}

    def check(self, drivers: Iterable[str]) -> None:
        """Check every operation of these drivers."""
        wanted = set(drivers)
        for driver, operation in sorted(s for s in self.subjects() if s[0] in wanted):
            algorithm = driver.rpartition("-")[0]
            direction = operation.removesuffix("-in-place")
            answers = [a for a in known_answers(algorithm) if a.operation == direction]
            if not answers:
                raise BenchError(f"there is no model to check {driver} {operation} against")
            for answer in answers:
                case = Case(driver, operation, answer.size)
                if not self.run("apply", *case.words, stdin=answer.given).startswith(answer.wanted):
                    raise BenchError(f"{case} gives the wrong bytes")


def build(arch: str) -> Program:
    need(*PACKAGES[arch])
    compiler, flags = parse_kbuild(kbuild_log(arch))
    settings = [
        f"CC={compiler}",
        f"CROSS_COMPILE={compiler.partition('gcc')[0]}",
        f"CFLAGS={' '.join(flags)}",
        f"LINUX={linux.source()}",
        f"PEER={' '.join(linux.LINKED[arch])}",
    ]
    digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:8]
    program = Program(arch, TOP / f"build/bench/{arch}-{digest}/harness")
    directory = program.path.parent
    directory.mkdir(parents=True, exist_ok=True)
    say(f"building {program.path.relative_to(TOP)}")
    make = ["env", "-u", "MAKEFLAGS", "make", "-s", "-f", f"{PACKAGE}/harness/harness.mk"]
    output("flock", directory, *make, f"O={directory}", *settings, program.path)
    return program
