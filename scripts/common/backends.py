# SPDX-License-Identifier: GPL-2.0-only
"""The back ends of each CPU, read from the lists that the C is built from."""

import subprocess
from functools import cache
from pathlib import Path

HEADER = Path(__file__).resolve().parents[2] / "arch/backends.h"

# The folder of arch/ for each of Debian's architectures
ARCH_FOLDERS = {"armhf": "arm", "arm64": "arm64", "amd64": "x86"}


@cache
def backends(folder: str, algorithm: str = "ALL") -> tuple[str, ...]:
    """Return the names in ALGORITHM_BACKENDS, the fastest first."""
    command = ["cpp", "-P", f"-DMYSTRIUM_CPU={folder}", "-imacros", str(HEADER)]
    source = f"#define NAME(name, ...) name\n{algorithm}_BACKENDS(NAME)\n"
    return tuple(subprocess.check_output(command, input=source, text=True).split())


def implementations(folder: str, algorithm: str = "ALL") -> tuple[str, ...]:
    return (*backends(folder, algorithm), "generic")
