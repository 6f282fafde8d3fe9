# SPDX-License-Identifier: GPL-2.0-or-later
"""Temporary loop devices and mappings.

The kernel removes each of those when its last user closes it, so even SIGKILL leaves none behind.
"""

import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base import programs
from . import block
from .block import Device

# Those of release 1.1, ours and libcryptsetup's, each named after its process
TEMPORARY = re.compile(r"(?:mystrium-convert|temporary-mystrium|temporary-cryptsetup)-(\d+)-")
REMOVAL_SECONDS = 5
_serial = itertools.count()


@contextmanager
def loop(file: Path, *options: str) -> Iterator[Device]:
    path = Path(programs.run("losetup", "--find", "--show", *options, file).strip())
    with path.open("rb"):
        programs.run("losetup", "--detach", path)
        yield Device(block.LIVE, path.name)


@contextmanager
def temporary(table: str, *options: str) -> Iterator[Device]:
    """A mapping that udev leaves alone, so that nothing mounts it."""
    name = f"temporary-mystrium-{os.getpid()}-{next(_serial)}"
    try:
        programs.run("dmsetup", "create", "--noudevrules", *options, name, stdin=table)
        device = next(device for device in block.mappings() if device.mapping == name)
        with device.path.open("rb"):
            programs.run("dmsetup", "remove", "--deferred", name)
            yield device
    finally:
        programs.run("dmsetup", "remove", "--deferred", name, good=(0, 1))
        deadline = time.monotonic() + REMOVAL_SECONDS
        while any(d.mapping == name for d in block.mappings()) and time.monotonic() < deadline:
            time.sleep(0.02)


def is_temporary(device: Device) -> bool:
    return bool(TEMPORARY.match(device.mapping))


def sweep() -> None:
    """Remove the temporary mappings of dead processes, as far as nothing rests on them."""

    def is_abandoned(device: Device) -> bool:
        match = TEMPORARY.match(device.mapping)
        return bool(match and not Path(f"/proc/{match[1]}").exists() and not any(device.above()))

    while abandoned := next(filter(is_abandoned, block.mappings()), None):
        programs.run("dmsetup", "remove", "--retry", abandoned.mapping)
