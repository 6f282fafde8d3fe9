# SPDX-License-Identifier: GPL-2.0-only
"""The CPUs and kernels that we build for. scripts/rig/targets.sh knows how to boot them."""

import platform
import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .host import TOP, Failure, output

GUEST = TOP / "scripts/guest"

# By Debian's name: the compiler's prefix, the folder of arch/, and the emulator of programs
ARCHES = {
    "amd64": ("x86_64-linux-gnu", "x86", "qemu-x86_64 -cpu max"),
    "arm64": ("aarch64-linux-gnu", "arm64", "qemu-aarch64 -cpu cortex-a53"),
    "armel": ("arm-linux-gnueabi", "armv6", "qemu-arm -cpu arm1176"),
    "armhf": ("arm-linux-gnueabihf", "arm", "qemu-arm -cpu cortex-a7"),
    "riscv64": ("riscv64-linux-gnu", "none", "qemu-riscv64"),
    "s390x": ("s390x-linux-gnu", "none", "qemu-s390x"),
}

CODE_GENERATION = re.compile(r"-[Ofm]")
# These need the kernel's own run time: ftrace, its stack guard's place, its address space and
# stack alignment, thunks that it patches at boot, and its unwinder.
KERNEL_ONLY = re.compile(
    r"-(mfentry|mrecord-mcount|mstack-protector-guard|mcmodel|mpreferred-stack-boundary"
    r"|mindirect-branch|mfunction-return|fshort-wchar|fmacro-prefix-map|fplugin)"
)
# The same integer code, in objects that link with a hard-float C library
REPLACED = {"-msoft-float": "-mgeneral-regs-only"}


@dataclass(frozen=True)
class Target:
    """One of Debian's architectures, and a stock kernel for it or one that the rig builds."""

    arch: str
    kernel: str = "6.12"

    def __str__(self) -> str:
        return f"{self.arch}-{self.kernel}"

    @property
    def triplet(self) -> str:
        return ARCHES[self.arch][0]

    @property
    def folder(self) -> str:
        return ARCHES[self.arch][1]

    @property
    def emulator(self) -> list[str]:
        return ARCHES[self.arch][2].split()

    @property
    def runner(self) -> list[str]:
        """Return the emulator, unless the host can do without."""
        return [] if self.triplet.startswith(platform.machine()) else self.emulator

    def tool(self, name: str) -> str:
        return f"{self.triplet}-{name}"

    def build(self, directory: Path, source: Path = TOP, *settings: str) -> str:
        """Put the modules in directory, and return kbuild's log."""
        return output(GUEST, "build", self.arch, self.kernel, source, directory, *settings)


def listed_targets(command: str) -> list[Target]:
    return [Target(*line.split()) for line in output(GUEST, command).splitlines()]


def code_flags(log: str) -> str:
    """Return the compiler's flags that shape the code, from kbuild's log with V=1."""
    command = re.search(r"^ *(\S*gcc.* -c -o \S*probe\.o) ", log, re.MULTILINE)
    if not command:
        raise Failure("kbuild's log has no compiler command")
    words = shlex.split(command[1])
    kept = [word for word in words if CODE_GENERATION.match(word) and not KERNEL_ONLY.match(word)]
    return " ".join(REPLACED.get(flag, flag) for flag in kept)


@cache
def kernel_flags(target: Target) -> str:
    """Return the flags with which user-space code comes out as a module's would."""
    with TemporaryDirectory() as directory:
        probe = Path(directory)
        (probe / "Kbuild").write_text("obj-m += probe.o\n")
        (probe / "probe.c").write_text('#include <linux/module.h>\nMODULE_LICENSE("GPL");\n')
        return code_flags(target.build(probe / "out", probe, "V=1"))
