# SPDX-License-Identifier: GPL-2.0-only
"""Image files, and the loop devices and mappings that we make on the way.

The kernel removes each of those when its last user closes it, so even SIGKILL leaves none behind.
"""

import itertools
import os
import re
import subprocess
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import Refusal
from ..system import block
from ..system.block import Device

# libcryptsetup's own are named after their process too.
TEMPORARY = re.compile(r"(?:mystrium-convert|temporary-cryptsetup)-(\d+)-")
REMOVAL_SECONDS = 5
_serial = itertools.count()


@dataclass(frozen=True)
class Image(Device):
    """A file in the place of a device. Its name is its path, and it has no attributes."""

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def sysfs(self) -> Path:
        return Path(os.devnull)

    @property
    def size(self) -> int:
        return self.path.stat().st_size // 512 * 512


def run(*command: str | Path, stdin: str = "", good: Container[int] = (0,)) -> str:
    process = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        errors="replace",
        close_fds=False,  # should we be killed, it holds our lock until it ends
        start_new_session=True,  # we answer Ctrl-C, between steps
    )
    if process.returncode not in good:
        raise Refusal(f"{command[0]} failed: {(process.stdout + process.stderr).strip()}")
    return process.stdout


def queue_limit(device: Device, name: str) -> int:
    """A block size from sysfs, where a partition has its disk's. An image file counts as 512."""
    return int(device.attribute(f"queue/{name}") or device.attribute(f"../queue/{name}") or 512)


@contextmanager
def loop(file: Path, *options: str) -> Iterator[Device]:
    path = Path(run("losetup", "--find", "--show", *options, file).strip())
    with path.open("rb"):
        run("losetup", "--detach", path)
        yield Device(block.LIVE, path.name)


@contextmanager
def temporary(table: str, *options: str) -> Iterator[Device]:
    """A mapping that udev leaves alone, so that nothing mounts it."""
    name = f"mystrium-convert-{os.getpid()}-{next(_serial)}"
    try:
        run("dmsetup", "create", "--noudevrules", *options, name, stdin=table)
        device = next(device for device in block.mappings() if device.mapping == name)
        with device.path.open("rb"):
            run("dmsetup", "remove", "--deferred", name)
            yield device
    finally:
        run("dmsetup", "remove", "--deferred", name, good=(0, 1))
    deadline = time.monotonic() + REMOVAL_SECONDS
    while device.sysfs.exists() and time.monotonic() < deadline:
        time.sleep(0.02)


def is_temporary(device: Device) -> bool:
    return bool(TEMPORARY.match(device.mapping))


def sweep() -> None:
    """Remove the temporary mappings of dead processes, as far as nothing rests on them."""

    def is_litter(device: Device) -> bool:
        match = TEMPORARY.match(device.mapping)
        return bool(match and not Path(f"/proc/{match[1]}").exists() and not any(device.above()))

    while litter := next(filter(is_litter, block.mappings()), None):
        run("dmsetup", "remove", "--retry", litter.mapping)
