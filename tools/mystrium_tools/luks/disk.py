# SPDX-License-Identifier: GPL-2.0-or-later
"""A block device or an image file. Every byte that a conversion changes goes through here."""

import fcntl
import itertools
import mmap
import os
import stat
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ..base.errors import Failure

SECTOR = 512  # the unit that a power cut is assumed not to tear
BLKSSZGET = 0x1268

Writes = Iterable[tuple[int, bytes]]  # offsets and contents


class DiskError(Failure):
    """A read, a write or a flush has failed."""


class Disk:
    """Offsets and lengths are in bytes. A write is durable only after the next flush()."""

    def __init__(self, path: Path, flags: int = os.O_RDONLY, name: str = "") -> None:
        self._name = name or str(path)  # for messages
        self.path, self.is_file = path, not stat.S_ISBLK(path.stat().st_mode)
        # A device's page cache would hide a failed write, and what an open volume has written.
        self.descriptor = os.open(path, flags if self.is_file else flags | os.O_DIRECT)
        self.size = os.lseek(self.descriptor, 0, os.SEEK_END) // SECTOR * SECTOR
        self._unit = 1
        if not self.is_file:
            (self._unit,) = struct.unpack("i", fcntl.ioctl(self.descriptor, BLKSSZGET, bytes(4)))

    def __str__(self) -> str:
        return self._name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)

    def read(self, offset: int, length: int) -> bytes:
        start, end = self._aligned(offset, length)
        with self._errors(f"read byte {offset} of"), _page_aligned(end - start) as buffer:
            done = 0
            while done < len(buffer):
                with buffer[done:] as rest:
                    if not (count := os.preadv(self.descriptor, [rest], start + done)):
                        raise Failure(f"{self} is cut short: it ends before byte {end}")
                done += count
            return bytes(buffer[offset - start : offset - start + length])

    def write(self, offset: int, content: bytes) -> None:
        start, end = self._aligned(offset, len(content))
        if end > self.size:
            raise Failure(f"{self} is cut short: it ends before byte {end}")
        around = self.read(start, end - start) if end - start != len(content) else b""
        with self._errors(f"write byte {offset} of"), _page_aligned(end - start) as buffer:
            buffer[: len(around)] = around
            buffer[offset - start : offset - start + len(content)] = content
            done = 0
            while done < len(buffer):
                with buffer[done:] as rest:
                    done += os.pwrite(self.descriptor, rest, start + done)

    def update(self, offset: int, content: bytes) -> None:
        """Write only the sectors that differ, so that an undo gets past one that is unwritable."""
        try:
            present = self.read(offset, len(content))
        except DiskError:
            present = b""

        def differs(start: int) -> bool:
            return present[start : start + SECTOR] != content[start : start + SECTOR]

        for is_needed, run in itertools.groupby(range(0, len(content), SECTOR), differs):
            if is_needed:
                starts = list(run)
                self.write(offset + starts[0], content[starts[0] : starts[-1] + SECTOR])

    def flush(self) -> None:
        with self._errors("flush"):
            os.fsync(self.descriptor)
        # After a failed flush, a file's cached pages may hold what its disk does not.
        os.posix_fadvise(self.descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def store(self, writes: Writes) -> None:
        """Write and flush. A power cut on the way leaves any mix of old and new sectors."""
        for offset, content in writes:
            self.write(offset, content)
        self.flush()

    def _aligned(self, offset: int, length: int) -> tuple[int, int]:
        end = offset + length
        return offset - offset % self._unit, end + -end % self._unit

    @contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DiskError(f"cannot {action} {self}: {error.strerror}") from error


@contextmanager
def _page_aligned(length: int) -> Iterator[memoryview]:
    with mmap.mmap(-1, length, mmap.MAP_PRIVATE) as pages, memoryview(pages) as buffer:
        yield buffer


@contextmanager
def in_memory(size: int) -> Iterator[Disk]:
    """A sparse file that ends with this process. Other programs can open it by its path."""
    with os.fdopen(os.memfd_create("mystrium-convert"), "wb") as file:
        file.truncate(size)
        with Disk(Path(f"/proc/{os.getpid()}/fd/{file.fileno()}"), os.O_RDWR) as disk:
            yield disk


def without_sector(offset: int, content: bytes, sector: int) -> Writes:
    """The parts of a write that lie before and after the sector at this offset."""
    cut = sector - offset
    if not 0 <= cut < len(content):
        return [(offset, content)]
    parts = (offset, content[:cut]), (sector + SECTOR, content[cut + SECTOR :])
    return [part for part in parts if part[1]]
