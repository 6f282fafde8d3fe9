# SPDX-License-Identifier: GPL-2.0-only
"""Reading and writing a device, and the loop devices and mappings that we make on the way."""

import itertools
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..system import block
from ..system.block import Device
from . import MIB, Cipher, Refusal

# libcryptsetup's own are named after their process too.
TEMPORARY = re.compile(r"(?:mystrium-convert|temporary-cryptsetup)-(\d+)-")
_serial = itertools.count()


def run(*command: str | Path, stdin: str = "", good: tuple[int, ...] = (0,)) -> str:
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


def read(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb") as file:
        # Writes through a mapping go past the page cache.
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.seek(offset)
        return file.read(size)


def write(path: Path, offset: int, content: bytes) -> None:
    """It is on the disk when this returns."""
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def is_claimed(device: Device) -> bool:
    """Is it mounted, mapped or swapped on, in any namespace?"""
    try:
        os.close(os.open(device.path, os.O_RDONLY | os.O_EXCL))
    except OSError:
        return True
    return False


@contextmanager
def memory_file(size: int, head: bytes = b"") -> Iterator[Path]:
    """A sparse file that ends with this process."""
    with os.fdopen(os.memfd_create("mystrium-convert"), "wb", buffering=0) as file:
        file.write(head)
        file.truncate(size)
        yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")


@contextmanager
def loop(file: Path) -> Iterator[Device]:
    """It goes when its last user does."""
    path = Path(run("losetup", "--find", "--show", file).strip())
    with path.open("rb"):
        run("losetup", "--detach", path)
        yield Device(block.LIVE, path.name)


def lacks(cipher: Cipher) -> bool:
    """Does dm-crypt refuse this cipher in the running kernel?"""
    with memory_file(MIB) as file, loop(file) as device:
        key = bytes(range(cipher.key_size)).hex()
        try:
            remove(create(f"0 8 crypt {cipher.spelling} {key} 0 {device.attribute('dev')} 0\n"))
        except Refusal:
            return True
    return False


def new_name() -> str:
    return f"mystrium-convert-{os.getpid()}-{next(_serial)}"


def mapping(name: str) -> Device:
    return next(device for device in block.mappings() if device.mapping == name)


def create(table: str) -> Device:
    """A mapping that udev leaves alone, so that nothing mounts it."""
    run("dmsetup", "create", "--noudevrules", name := new_name(), stdin=table)
    return mapping(name)


def replace_table(device: Device, table: str) -> None:
    run("dmsetup", "reload", device.mapping, stdin=table)
    run("dmsetup", "resume", "--nolockfs", device.mapping)


def whole(device: Device) -> str:
    """The table of a mapping that is just like this device."""
    return f"0 {device.size // 512} linear {device.attribute('dev')} 0\n"


def remove(device: Device) -> None:
    run("dmsetup", "remove", "--retry", device.mapping)


@contextmanager
def temporary(table: str) -> Iterator[Device]:
    device = create(table)
    try:
        yield device
    finally:
        remove(device)


def is_temporary(device: Device) -> bool:
    return bool(TEMPORARY.match(device.mapping))


def sweep(device: Device) -> None:
    """Remove the temporary mappings on a device that nothing rests on, ours or a dead process's."""

    def is_litter(holder: Device) -> bool:
        match = TEMPORARY.match(holder.mapping)
        if not match or any(holder.above()):
            return False
        return int(match[1]) == os.getpid() or not Path(f"/proc/{match[1]}").exists()

    while litter := next(filter(is_litter, device.above()), None):
        remove(litter)
