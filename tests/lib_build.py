# SPDX-License-Identifier: GPL-2.0-only
"""lib/ built for user space, as it is or with faults planted in a copy."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
TIMEOUT_SECONDS = 600

# Each CPU's folder of arch/. A build fails unless those back ends are there and run.
FOLDERS = {"aarch64": "arm64", "arm": "arm", "x86_64": "x86"}


@dataclass(frozen=True)
class Target:
    cpu: str
    cflags: str
    cross_compile: str = ""
    emulator: str = ""
    compiler: str = "gcc"

    @property
    def folder(self):
        return FOLDERS.get(self.cpu, "none")


ARMHF = ("arm-linux-gnueabihf-", "qemu-arm -cpu cortex-a7")
ARM64 = ("aarch64-linux-gnu-", "qemu-aarch64 -cpu cortex-a53")
SANITIZERS = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"


def output_of(*command, cwd=None):
    # The variables of an outer `make test` are not meant for lib.mk.
    env = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return result.stdout


@dataclass(frozen=True)
class Fault:
    """In a source file, old must occur once and becomes new."""

    file: str
    old: str
    new: str


def copy_sources(directory, faults):
    for part in ("arch", "include", "lib", "port", "tools", "userspace"):
        shutil.copytree(TOP / part, directory / part)
    for assembly in TOP.glob("*.S"):
        shutil.copy(assembly, directory)
    for fault in faults:
        source = directory / fault.file
        assert source.read_text().count(fault.old) == 1, f"nowhere to plant {fault}"
        source.write_text(source.read_text().replace(fault.old, fault.new))


class Library:
    def __init__(self, target, directory):
        self.target = target
        self.directory = directory
        self.archive = directory / "internal.a"
        self._make(TOP, directory, [self.archive])

    def _make(self, top, directory, goals):
        output_of(
            "make",
            f"--file={top}/userspace/lib.mk",
            f"O={directory}",
            f"CROSS_COMPILE={self.target.cross_compile}",
            f"CC={self.target.cross_compile}{self.target.compiler}",
            f"CFLAGS={self.target.cflags}",
            *goals,
        )

    def cc(self, *arguments):
        """Run the target's compiler, in the library's directory and without its cflags."""
        output_of(
            self.target.cross_compile + self.target.compiler,
            *("-std=gnu11", "-Wall", "-Wextra"),
            f"-DMYSTRIUM_CPU={self.target.folder}",
            *arguments,
            cwd=self.directory,
        )

    def plant(self, faults, directory):
        """Return the faulty objects, which take the archive's place if linked before it."""
        copy_sources(directory, faults)
        objects = sorted({(directory / fault.file).with_suffix(".o") for fault in faults})
        self._make(directory, directory, objects)
        return objects
