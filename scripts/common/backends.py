# SPDX-License-Identifier: GPL-2.0-only
"""The back ends of each CPU, read from the lists that the C is built from."""

from functools import cache

from .host import TOP, pipe


@cache
def backends(folder: str, algorithm: str = "ALL") -> tuple[str, ...]:
    """Return the names in ALGORITHM_BACKENDS, the fastest first."""
    command = ["cpp", "-P", f"-DMYSTRIUM_CPU={folder}", "-imacros", str(TOP / "arch/backends.h")]
    source = f"#define NAME(name, ...) name\n{algorithm}_BACKENDS(NAME)\n"
    return tuple(pipe(*command, stdin=source.encode()).decode().split())


def implementations(folder: str, algorithm: str = "ALL") -> tuple[str, ...]:
    return (*backends(folder, algorithm), "generic")
