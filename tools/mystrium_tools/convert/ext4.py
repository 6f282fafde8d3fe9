# SPDX-License-Identifier: GPL-2.0-only
"""Shrinking a file system. resize2fs does not survive a power cut, so it works on a snapshot."""

import itertools
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..system.block import Device
from . import MIB, Refusal, devices

TYPES = ("ext2", "ext3", "ext4")
CHUNK = 4096
EXCEPTION = struct.Struct("<QQ")  # a chunk of the origin, and where the store has it


@dataclass(frozen=True)
class Snapshot:
    device: Device
    store: Device

    def changes(self) -> Iterator[tuple[int, bytes]]:
        """Each chunk that was written, with its offset."""
        if "/" not in devices.run("dmsetup", "status", self.device.mapping):
            raise Refusal("the changes to the file system do not fit in /var/tmp")
        with self.device.path.open("rb") as file:
            for chunk in sorted(self._written()):
                file.seek(chunk * CHUNK)
                yield chunk * CHUNK, file.read(CHUNK)

    def _written(self) -> Iterator[int]:
        """The store is a header, and then tables that are each followed by their chunks."""
        for table in itertools.count(1, CHUNK // EXCEPTION.size + 1):
            entries = devices.read(self.store.path, table * CHUNK, CHUNK)
            for chunk, stored_at in EXCEPTION.iter_unpack(entries):
                if not stored_at:
                    return
                yield chunk


@contextmanager
def snapshot(origin: Device) -> Iterator[Snapshot]:
    """While it lasts, nothing can mount the origin."""
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as file:
        file.truncate(256 * MIB + origin.size // 1024 // MIB * MIB)
        with devices.loop(Path(file.name)) as store:
            file.close()
            numbers = f"{origin.attribute('dev')} {store.attribute('dev')}"
            table = f"0 {origin.size // 512} snapshot {numbers} P {CHUNK // 512}\n"
            with devices.temporary(table) as device:
                yield Snapshot(device, store)


def superblock(path: Path) -> dict[str, str]:
    lines = devices.run("dumpe2fs", "-h", path).splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def excess(path: Path, size: int) -> int:
    """By how many bytes the file system is larger than this."""
    fields = superblock(path)
    return max(0, int(fields["Block count"]) * int(fields["Block size"]) - size)


def check_room(path: Path, size: int) -> None:
    fields = superblock(path)
    free, needed = int(fields["Free blocks"]) * int(fields["Block size"]), excess(path, size)
    if free < 2 * needed:
        raise Refusal(f"the file system is too full: free {-(-2 * needed // MIB)} MiB in it first")


def shrink(path: Path, size: int) -> None:
    if not excess(path, size):
        return
    devices.run("e2fsck", "-f", "-p", path, good=(0, 1))
    # Its guess of the smallest size is far too high, and its test of the clock fails on a board
    # that has none. Should it run out of room, only the snapshot suffers.
    devices.run("resize2fs", "-f", path, f"{size // 1024}K")
    devices.run("e2fsck", "-f", "-n", path)
    if excess(path, size):
        raise Refusal("resize2fs did not shrink the file system")
