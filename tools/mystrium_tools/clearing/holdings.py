# SPDX-License-Identifier: GPL-2.0-or-later
"""Getting hold of particular free blocks of a mounted ext4, without filling it.

Nobody can ask ext4 for a block. So we reserve space in nameless files, and look at what we got.
"""

import errno
import fcntl
import mmap
import os
import struct
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ..base import MIB
from ..base.errors import Failure
from ..base.extents import Extents

FS_IOC_FIEMAP, FIEMAP_FLAG_SYNC, FIEMAP_EXTENT_UNWRITTEN = 0xC020660B, 0x1, 0x800
FIEMAP = struct.Struct("=QQIII4x")  # the start, the length, flags, the extents found, and room
FIEMAP_EXTENT = struct.Struct("=QQQ16xI12x")  # in the file, on the device, the length, and flags
EXTENTS_AT_ONCE = 256
SHARE, SEARCHES = 16, 4  # a holding is that fraction of the free space
ZEROS = memoryview(mmap.mmap(-1, MIB))  # aligned, for direct writes


def unwritten(descriptor: int, flags: int = 0) -> Iterator[tuple[range, int]]:
    """A file's blocks that are reserved and were never written, each with its place in the file."""
    start = 0
    while True:
        request = bytearray(FIEMAP.pack(start, (1 << 63) - start, flags, 0, EXTENTS_AT_ONCE))
        request += bytes(EXTENTS_AT_ONCE * FIEMAP_EXTENT.size)
        fcntl.ioctl(descriptor, FS_IOC_FIEMAP, request)
        count = FIEMAP.unpack_from(request)[3]
        listed = request[FIEMAP.size : FIEMAP.size + count * FIEMAP_EXTENT.size]
        for position, place, length, kind in FIEMAP_EXTENT.iter_unpack(listed):
            start = position + length
            if kind & FIEMAP_EXTENT_UNWRITTEN:
                yield range(place, place + length), position
        if count < EXTENTS_AT_ONCE:
            return


class Holding:
    """A file that has no name, so that its blocks are free again however this process ends."""

    def __init__(self, folder: Path) -> None:
        self.descriptor = os.open(folder, os.O_TMPFILE | os.O_RDWR | os.O_DIRECT, 0o600)

    def close(self) -> None:
        os.close(self.descriptor)

    def pieces(self, wanted: Extents, size: int) -> Iterator[tuple[range, int]]:
        """Those of its blocks that are wanted, each with its place in the file."""
        for run, position in list(unwritten(self.descriptor)):
            for piece in Extents(wanted.within(run)).pieces(size):
                yield piece, position + piece.start - run.start


def _available(folder: Path) -> int:
    status = os.statvfs(folder)
    return status.f_bavail * status.f_frsize


def of_some(folder: Path, wanted: Extents) -> Holding | None:
    """One with some of these blocks, which were free a moment ago."""
    if not (size := _available(folder) // SHARE // MIB * MIB):
        raise Failure(f"{folder} is too full to be cleared: free {SHARE} MiB in it")
    floors = (_available(folder) >> search for search in range(1, SEARCHES + 1))
    return next(filter(None, (_search(folder, wanted, size, floor) for floor in floors)), None)


def _search(folder: Path, wanted: Extents, size: int, floor: int) -> Holding | None:
    """Go through all the free space, and leave the floor to others at any moment.

    ext4 counts a block as free once we let it go, but hands it out again only after the journal's
    next commit. So letting go of what is useless brings us to the rest.
    """
    useless: deque[Holding] = deque()
    status = os.statvfs(folder)
    try:
        for _ in range(status.f_bfree * status.f_frsize // size + 2):
            while useless and _available(folder) - size < floor:
                useless.popleft().close()
            useless.append(holding := Holding(folder))
            try:
                os.posix_fallocate(holding.descriptor, 0, size)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                raise Failure(f"{folder} has run full, so its clearing stops for now") from error
            if any(holding.pieces(wanted, size)):
                return useless.pop()
        return None
    finally:
        for holding in useless:
            holding.close()
