# SPDX-License-Identifier: GPL-2.0-or-later
"""Making sure that nothing else uses a device or an image, and keeping it so."""

import errno
import fcntl
import os
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base import programs
from ..base.errors import Failure
from ..host import block
from ..host.block import Device
from ..luks.disk import Disk

# A struct flock for a write lock on all of a file; every field but the first is zero.
WHOLE_FILE = struct.pack("h", fcntl.F_WRLCK).ljust(32, b"\0")


@contextmanager
def for_writing(device: Device, is_open: bool = False) -> Iterator[Disk]:
    """Meanwhile nothing mounts or maps it, and QEMU and mystrium-mount refuse it.

    If it is a volume that is open, its mapping has the kernel's claim already.
    """
    refuse_other_users(device)
    try:
        disk = Disk(device.path, os.O_RDWR if is_open else os.O_RDWR | os.O_EXCL, str(device))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EBUSY else error.strerror
        raise Failure(f"cannot write to {device}: {why}") from error
    with disk:
        try:
            fcntl.fcntl(disk.descriptor, fcntl.F_OFD_SETLK, WHOLE_FILE)
        except (BlockingIOError, PermissionError) as error:
            raise Failure(f"{device} is in use: another program has locked it") from error
        disk.flush()  # we are about to rely on what a killed run has written
        yield disk


def is_claimed(device: Device) -> bool:
    """Is it mounted, mapped or swapped on, in any namespace?"""
    try:
        os.close(os.open(device.path, os.O_RDONLY | os.O_EXCL))
    except OSError:
        return True
    return False


def refuse_other_users(device: Device) -> None:
    """fuse2fs, QEMU and a loop device make no claim that the kernel would enforce."""
    for layer in device.stack():
        users = [*_programs(layer.path), *_loops(layer.path)]
        if backing := layer.attribute("loop/backing_file"):
            with suppress(FileNotFoundError):  # a deleted file
                users += [*_programs(Path(backing)), *_loops(Path(backing), beside=layer)]
        if users:
            raise Failure(
                f"{device} is in use by {', '.join(sorted(set(users)))}: close that first"
            )


def _programs(path: Path) -> Iterator[str]:
    """Those that have this file open, or this device open for writing. udev reads any device."""
    wanted = path.stat()
    is_device = stat.S_ISBLK(wanted.st_mode)
    for process in Path("/proc").glob("[0-9]*"):
        if int(process.name) == os.getpid():
            continue
        for link in _descriptors(process):
            with suppress(OSError):  # closed meanwhile
                # Look before stat(), which would hang on a file of a dead network mount.
                if is_device and link.readlink().parts[:2] != ("/", "dev"):
                    continue
                info = (process / "fdinfo" / link.name).read_text()
                fields = dict(re.findall(r"(?m)^(flags|ino):\s*(\d+)$", info))
                if is_device:
                    status, writes = link.stat(), int(fields["flags"], 8) & os.O_ACCMODE
                    found = stat.S_ISBLK(status.st_mode) and status.st_rdev == wanted.st_rdev
                    found = found and bool(writes)
                else:
                    found = int(fields.get("ino", wanted.st_ino)) == wanted.st_ino
                    found = found and os.path.samestat(link.stat(), wanted)
                if found:
                    yield f"{(process / 'comm').read_text().strip()} (process {process.name})"


def _descriptors(process: Path) -> list[Path]:
    try:
        return list((process / "fd").iterdir())
    except OSError:  # it has ended
        return []


def loops_on(path: Path) -> dict[str, range]:
    """The loop devices on a file or a device, and the bytes that each reaches. One that is
    read-only and idle does not count: it may be our own, which udev has yet to let go."""
    columns = "--output=NAME,RO,OFFSET,SIZELIMIT"
    rows = programs.run("losetup", "--noheadings", columns, "--associated", path).splitlines()
    return {
        name: range(int(offset), int(offset) + (int(limit) or 1 << 63))
        for name, read_only, offset, limit in map(str.split, rows)
        if read_only == "0" or is_claimed(Device(block.LIVE, Path(name).name))
    }


def _loops(path: Path, beside: Device | None = None) -> list[str]:
    loops = loops_on(path)
    ours = loops.pop(str(beside.path), None) if beside else None
    return [
        n for n, r in loops.items() if ours is None or (r.start < ours.stop and ours.start < r.stop)
    ]
