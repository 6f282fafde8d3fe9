# SPDX-License-Identifier: GPL-2.0-or-later
"""Shrinking a file system. resize2fs does not survive a power cut, so it works on a snapshot."""

import bisect
import re
import struct
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from ..base import MIB, log, programs
from ..base.errors import Failure
from ..ciphers import Cipher
from ..host.block import Device
from ..luks import states
from ..luks.disk import Disk
from . import snapshot

TYPES = ("ext2", "ext3", "ext4")
# The low half of the count of blocks, their size, the magic, the features, and the high half.
SUPERBLOCK = struct.Struct("<1028xI16xI28xH38xI236xI")
MAGIC, INCOMPAT_RECOVER, INCOMPAT_64BIT = 0xEF53, 0x4, 0x80


class FreeBlocks:
    def __init__(self, path: Path, good: Container[int] = (0,)) -> None:
        lists = re.findall(r"(?m)^  Free blocks: (.*)$", programs.run("dumpe2fs", path, good=good))
        runs = re.findall(r"(\d+)(?:-(\d+))?", " ".join(lists))
        self._runs = [range(int(first), int(last or first) + 1) for first, last in runs]

    def __contains__(self, block: int) -> bool:
        index = bisect.bisect(self._runs, block, key=lambda run: run.start)
        return index > 0 and block in self._runs[index - 1]

    def __iter__(self) -> Iterator[int]:
        return (block for run in self._runs for block in run)


def size_of(head: bytes) -> int | None:
    """Of the file system that starts with these bytes."""
    low, shift, magic, features, high = SUPERBLOCK.unpack_from(head)
    blocks: int = low | (high << 32 if features & INCOMPAT_64BIT else 0)
    return blocks << 10 + shift if magic == MAGIC and shift <= 6 else None


def needs_recovery(head: bytes) -> bool:
    return bool(SUPERBLOCK.unpack_from(head)[3] & INCOMPAT_RECOVER)


def superblock(path: Path) -> dict[str, str]:
    lines = programs.run("dumpe2fs", "-h", path).splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def excess(path: Path, size: int) -> int:
    """By how many bytes the file system is larger than this."""
    fields = superblock(path)
    return max(0, int(fields["Block count"]) * int(fields["Block size"]) - size)


def check_room(device: Device, size: int) -> None:
    fields, needed = superblock(device.path), excess(device.path, size)
    free = int(fields["Free blocks"]) * int(fields["Block size"])
    if free < 2 * needed:
        raise Failure(f"{device} is too full: free {-(-2 * needed // MIB)} MiB in it first")


def _check(disk: Disk, view: Path) -> None:
    try:
        programs.run("e2fsck", "-f", "-p", view, good=(0, 1))
    except Failure as error:
        log.record_error(error)
        raise Failure(
            f"the file system of {disk} has errors that e2fsck does not mend unasked.\n"
            f"Back it up, run sudo e2fsck -f {disk}, and try again."
        ) from error


def _is_clean(view: Path) -> bool:
    """What e2fsck prints can name the user's files, and so must not reach the log."""
    with suppress(Failure):
        programs.run("e2fsck", "-f", "-n", view)
        return True
    return False


def shrink(disk: Disk, size: int, cipher: Cipher) -> None:
    """The cipher protects the snapshot's store."""
    if not excess(disk.path, size):
        return
    block_size = int(superblock(disk.path)["Block size"])
    with snapshot.of(disk, cipher) as view:
        # Until e2fsck has replayed the journal, the bitmaps and their checksums may be out of date.
        on_disk = FreeBlocks(disk.path, programs.ANY_STATUS)
        _check(disk, view.path)
        checked = FreeBlocks(view.path)
        # resize2fs guesses the smallest size far too high, and its test of the clock fails on a
        # board that has none. Should it run out of room, only the snapshot suffers.
        programs.run(
            "resize2fs", "-f", view.path, f"{size // snapshot.CHUNK * snapshot.CHUNK >> 10}K"
        )
        if "bigalloc" in superblock(view.path)["Filesystem features"].split():
            _check(disk, view.path)  # resize2fs miscounts clusters
        if not _is_clean(view.path) or excess(view.path, size):
            raise Failure(f"resize2fs did not shrink the file system of {disk}, which is as it was")
        shrunk, count = FreeBlocks(view.path), int(superblock(view.path)["Block count"])

        def was_free(offset: int) -> bool:
            return offset // block_size in on_disk and offset // block_size in checked

        def is_needed(block: int) -> bool:
            return block < count and block not in shrunk

        def spare() -> Iterator[int]:
            yield from (b * block_size for b in on_disk if b in checked and not is_needed(b))
            raise Failure(f"{disk} is too full: free 32 MiB more in it first")

        def changes(source: Disk) -> Iterator[tuple[int, bytes]]:
            starts = range(0, snapshot.CHUNK, block_size)
            blocks = {(chunk + start) // block_size for chunk in view.written() for start in starts}
            for offset in (block * block_size for block in sorted(filter(is_needed, blocks))):
                content = source.read(offset, block_size)
                if was_free(offset) or content != disk.read(offset, block_size):
                    yield offset, content

        with Disk(view.path) as source:
            states.shrink(disk, changes(source), was_free, spare())
