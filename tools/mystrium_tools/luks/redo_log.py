# SPDX-License-Identifier: GPL-2.0-or-later
"""What a stamped device must come to hold, and where that is found meanwhile.

The log of an ext4 lies in its own free space, so no plaintext leaves the device. It is a chain of
index blocks, which list extents to copy. Documentation/conversion.md has the bytes.
"""

import gzip
import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..base import MIB
from ..base.errors import Failure
from .disk import Disk
from .stamp import EXT4_SECTOR, Stamp

INDEX_SIZE, MAX_INDEX_BLOCKS = 1024, 65536
NEXT, ENTRY = struct.Struct(">Q"), struct.Struct(">QQQ")
ENTRIES_PER_INDEX = (INDEX_SIZE - NEXT.size) // ENTRY.size
RECORD_V1 = struct.Struct(">QI")  # an offset and a length, which the content follows
DO_NOT_REPAIR = "Do not write to the device or repair it."


@dataclass
class Entry:
    target: int
    source: int
    length: int


def write_index(disk: Disk, entries: list[Entry], places: Iterator[int]) -> Stamp:
    """Write index blocks at these offsets, without a flush. The entries' sources are written."""
    groups = [entries[n : n + ENTRIES_PER_INDEX] for n in range(0, len(entries), ENTRIES_PER_INDEX)]
    if len(groups) > MAX_INDEX_BLOCKS:
        raise Failure(f"shrinking the file system on {disk} would change too many blocks")
    offsets = [next(places) for _ in groups]
    for offset, following, group in zip(offsets, [*offsets[1:], 0], groups, strict=True):
        listed = b"".join(ENTRY.pack(entry.target, entry.source, entry.length) for entry in group)
        disk.write(offset, (NEXT.pack(following) + listed).ljust(INDEX_SIZE, b"\0"))
    return Stamp(EXT4_SECTOR, "log", str(offsets[0]), _digest(disk, offsets[0]))


def from_device(disk: Disk, stamp: Stamp) -> Iterator[tuple[int, bytes]]:
    if _digest(disk, int(stamp.source)) != stamp.digest:
        raise Failure(f"{disk} is half changed, and its redo log is damaged. {DO_NOT_REPAIR}")
    for _, entries in _index_blocks(disk, int(stamp.source)):
        yield from _contents(disk, entries)


def named_file(disk: Disk, stamp: Stamp, folder: Path) -> Path:
    """The file that a stamp of the kind "header" or "redo" names, if it is whole."""
    path = folder / stamp.source
    if path.is_file():
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == stamp.digest:
                return path
    raise Failure(
        f"{disk} is half changed, and the rest of the change is in {path.name}, which is "
        f"{'damaged' if path.exists() else 'not'} in {folder}.\n"
        f"{DO_NOT_REPAIR} Give --backup-dir as in the first run."
    )


def from_version_1(path: Path) -> Iterator[tuple[int, bytes]]:
    with gzip.open(path) as file:
        while record := file.read(RECORD_V1.size):
            offset, length = RECORD_V1.unpack(record)
            yield offset, file.read(length)


def _index_blocks(disk: Disk, offset: int) -> Iterator[tuple[bytes, list[Entry]]]:
    for _ in range(MAX_INDEX_BLOCKS):
        if not 0 < offset <= disk.size - INDEX_SIZE:
            return
        block = disk.read(offset, INDEX_SIZE)
        listed = ENTRY.iter_unpack(block[NEXT.size : NEXT.size + ENTRIES_PER_INDEX * ENTRY.size])
        entries = [Entry(*fields) for fields in listed]
        yield block, [e for e in entries if e.length and e.source + e.length <= disk.size]
        (offset,) = NEXT.unpack_from(block)


def _contents(disk: Disk, entries: list[Entry]) -> Iterator[tuple[int, bytes]]:
    for entry in entries:
        for done in range(0, entry.length, 4 * MIB):
            length = min(4 * MIB, entry.length - done)
            yield entry.target + done, disk.read(entry.source + done, length)


def _digest(disk: Disk, offset: int) -> str:
    digest = hashlib.sha256()
    for block, entries in _index_blocks(disk, offset):
        digest.update(block)
        for _, content in _contents(disk, entries):
            digest.update(content)
    return digest.hexdigest()
