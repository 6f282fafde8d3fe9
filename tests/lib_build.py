# SPDX-License-Identifier: GPL-2.0-only
"""lib/ built for user space, as it is or with faults planted in a copy."""

import re
import shutil
from dataclasses import dataclass

from common.host import TOP, output

TIMEOUT_SECONDS = 600
SANITIZERS = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"


@dataclass(frozen=True)
class Fault:
    """In a source file, old must occur once and becomes new."""

    file: str
    old: str
    new: str


def on_entry(file, loop, backend, instructions):
    """Return the fault that starts a loop of the assembly with these."""
    entry = f"SYM_FUNC_START({loop}_{backend})"
    if entry in (TOP / file).read_text():
        return Fault(file, entry, f"{entry}\n{instructions}")
    assert backend == "avx2", "only its vector length tells a level of x86 from the others"
    entry = re.search(rf"\.macro\t_{loop}\b.*\n", (TOP / file).read_text())[0]
    return Fault(file, entry, f"{entry}.if VL == 32\n{instructions}\n.endif\n")


def copy_sources(directory, faults):
    for part in ("arch", "include", "lib", "port", "tools", "userspace"):
        shutil.copytree(TOP / part, directory / part)
    for file in *TOP.glob("*.S"), TOP / "dkms.conf":
        shutil.copy(file, directory)
    for fault in faults:
        source = directory / fault.file
        assert source.read_text().count(fault.old) == 1, f"nowhere to plant {fault}"
        source.write_text(source.read_text().replace(fault.old, fault.new))


class Library:
    """Any word from the compiler is a failure."""

    def __init__(self, target, cflags, directory, compiler=None):
        self.target, self.cflags, self.directory = target, cflags, directory
        self.compiler = compiler or target.tool("gcc")
        self.archive = directory / "internal.a"
        self._make(TOP, directory, [self.archive])

    def _make(self, top, directory, goals):
        tools = f"CROSS_COMPILE={self.target.tool('')}", f"CC={self.compiler}"
        tools += (f"cpu={self.target.folder}",)
        make = "make", "-sj2", f"--file={top}/userspace/lib.mk", f"O={directory}"
        assert output(*make, *tools, f"CFLAGS={self.cflags}", *goals) == ""

    def cc(self, *arguments):
        """Run the compiler, in the library's directory and without its cflags."""
        flags = "-std=gnu11", "-Wall", "-Wextra", f"-DMYSTRIUM_CPU={self.target.folder}"
        assert output(self.compiler, *flags, *arguments, cwd=self.directory) == ""

    def plant(self, faults, directory):
        """Return the faulty objects, which take the archive's place if linked before it."""
        copy_sources(directory, faults)
        objects = sorted({(directory / fault.file).with_suffix(".o") for fault in faults})
        self._make(directory, directory, objects)
        return objects
