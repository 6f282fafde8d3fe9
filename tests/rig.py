# SPDX-License-Identifier: GPL-2.0-only
"""The tests' way to scripts/guest."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
GUEST = TOP / "scripts/guest"


def run(*command, cwd=None, **environment):
    """Run a command, with both of its output streams in .stdout."""
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def output(*command, **options):
    """Run a command that must succeed, and return all that it printed."""
    process = run(*command, **options)
    if process.returncode:
        raise RuntimeError(f"{command[0]} exited with {process.returncode}:\n{process.stdout}")
    return process.stdout


@dataclass(frozen=True)
class Target:
    """One of Debian's stock kernels, or one that the rig builds."""

    arch: str
    kernel: str

    def __str__(self):
        return f"{self.arch}-{self.kernel}"

    def build(self, directory, source=TOP):
        """Put the modules in directory, and return kbuild's log."""
        return output(GUEST, "build", self.arch, self.kernel, source, directory)

    def tool(self, name):
        """Return the command for a tool, such as gcc, of this architecture."""
        triplets = {
            "armhf": "arm-linux-gnueabihf",
            "arm64": "aarch64-linux-gnu",
            "amd64": "x86_64-linux-gnu",
        }
        return f"{triplets[self.arch]}-{name}"


def _targets(command):
    return [Target(*line.split()) for line in output(GUEST, command).splitlines()]


TARGETS = _targets("targets")
NEW_TARGETS = _targets("new-targets")
