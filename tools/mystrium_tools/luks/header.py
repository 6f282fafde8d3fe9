# SPDX-License-Identifier: GPL-2.0-or-later
"""A LUKS2 header: two copies of the metadata, each with a checksum and a sequence number, and
then the keyslots' areas. The valid copy with the higher number counts."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..base.errors import Failure
from . import locks, reencryption, stamp
from .disk import SECTOR, Disk, DiskError, Writes, in_memory
from .metadata import BINARY_SIZE, Json, copy_size, header_size, key_areas

MAGICS = b"LUKS\xba\xbe\0\2", b"SKUL\xba\xbe\0\2"  # of the two copies, with the version
LUKS1_MAGIC = b"LUKS\xba\xbe\0\1"
MAGIC, SIZE, SEQUENCE, HASH_NAME = slice(0, 8), slice(8, 16), slice(16, 24), slice(72, 104)
SALT, UUID, OFFSET, CHECKSUM = slice(104, 168), slice(168, 208), slice(256, 264), slice(448, 512)
COPY_SIZES = [16384 << shift for shift in range(9)]


@dataclass
class Header:
    disk: Disk
    binary: bytes  # the first sector of the copy that counts
    metadata: Json
    stale_copy: int | None = None  # 0 or 1, if a cut has left one torn or older
    commits_begun: int = 0

    @property
    def uuid(self) -> str:
        return os.fsdecode(self.binary[UUID].partition(b"\0")[0])

    @property
    def sequence(self) -> int:
        return int.from_bytes(self.binary[SEQUENCE])

    def commit(self, metadata: Json, areas: Writes = ()) -> None:
        """Store the keyslot areas, and then one copy after the other, each with its own flush."""
        copies = self.copies(metadata, self.sequence + 1)
        with locks.metadata(self.disk, fcntl.LOCK_EX):
            if _load(self.disk).sequence != self.sequence:
                raise Failure(f"another program has changed the header of {self.disk}")
            self.commits_begun += 1
            if areas:
                self.disk.store(areas)
            # The stale copy goes first, since the other is the only one to fall back on.
            for copy in reversed(copies) if self.stale_copy == 1 else copies:
                self.disk.store([copy])
        self.binary, self.metadata, self.stale_copy = copies[0][1][:SECTOR], metadata, None

    def repair(self) -> None:
        """A stale copy must not outlive the data or the journal that it describes."""
        if self.stale_copy is not None:
            self.commit(self.metadata)

    def copies(self, metadata: Json, sequence: int) -> list[tuple[int, bytes]]:
        size = copy_size(metadata)
        text = serialise(metadata)
        copies = []
        for magic, offset in zip(MAGICS, (0, size), strict=True):
            copy = bytearray((self.binary.ljust(BINARY_SIZE, b"\0") + text).ljust(size, b"\0"))
            copy[MAGIC], copy[SALT] = magic, os.urandom(64)
            copy[SEQUENCE], copy[OFFSET] = sequence.to_bytes(8), offset.to_bytes(8)
            if not offset and any(s["type"] == "linear" for s in metadata["segments"].values()):
                copy[stamp.EXT4_SECTOR : stamp.EXT4_SECTOR + SECTOR] = stamp.FSCK_GUARD
            copy[CHECKSUM] = _checksum(copy)
            copies.append((offset, bytes(copy)))
        return copies

    @contextmanager
    def draft(self) -> Iterator[Disk]:
        """A copy in memory, with the keyslots and without the journal or any data."""
        with in_memory(self.disk.size) as draft:
            draft.store(self.copies(self.metadata, self.sequence))
            draft.store((area[0], self.disk.read(*area)) for area in key_areas(self.metadata))
            yield draft


def serialise(metadata: Json, spare: int = 0) -> bytes:
    text = json.dumps(metadata, separators=(",", ":"), ensure_ascii=False).encode()
    if len(text) + spare >= copy_size(metadata) - BINARY_SIZE:
        raise Failure("the LUKS header has no room for a conversion: remove a token or a keyslot")
    return text


def image(header: Header) -> bytes:
    """In the form that `cryptsetup luksHeaderRestore` takes."""
    with header.draft() as draft:
        return draft.read(0, header_size(header.metadata))


def is_in_reencryption(disk: Disk) -> bool:
    return is_luks2(disk) and reencryption.is_recorded(load(disk).metadata)


def is_luks2(disk: Disk) -> bool:
    return disk.read(0, len(MAGICS[0])) == MAGICS[0]


def is_luks1(disk: Disk) -> bool:
    return disk.read(0, len(LUKS1_MAGIC)) == LUKS1_MAGIC


def load(disk: Disk) -> Header:
    with locks.metadata(disk, fcntl.LOCK_SH):
        return _load(disk)


def _load(disk: Disk) -> Header:
    errors: list[DiskError] = []

    def readable_copy(offset: int) -> Header | None:
        """Like a torn copy, one that cannot be read is at most a commit ahead of the other."""
        try:
            return _read_copy(disk, offset)
        except DiskError as error:
            errors.append(error)
            return None

    first = readable_copy(0)
    offsets = [int.from_bytes(first.binary[SIZE])] if first else COPY_SIZES
    second = next(filter(None, map(readable_copy, offsets)), None)
    if first and (not second or second.sequence <= first.sequence):
        first.stale_copy = None if second and second.sequence == first.sequence else 1
        return first
    if not second and errors:
        raise errors[0]
    if not second:
        raise Failure(f"{disk} has no LUKS header, or both of its copies are damaged")
    second.stale_copy = 0
    return second


def _read_copy(disk: Disk, offset: int) -> Header | None:
    if offset + SECTOR > disk.size:
        return None
    binary = disk.read(offset, SECTOR)
    size = int.from_bytes(binary[SIZE])
    if binary[MAGIC] != MAGICS[bool(offset)] or size not in COPY_SIZES or offset not in (0, size):
        return None
    copy = disk.read(offset, size)
    try:
        metadata = json.loads(copy[BINARY_SIZE:].partition(b"\0")[0])
        if copy[CHECKSUM] == _checksum(copy) and copy_size(metadata) == size:
            return Header(disk, binary, metadata)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    return None


def _checksum(copy: bytes | bytearray) -> bytes:
    covered = copy[: CHECKSUM.start] + bytes(64) + copy[CHECKSUM.stop :]
    return hashlib.new(copy[HASH_NAME].rstrip(b"\0").decode(), covered).digest().ljust(64, b"\0")
