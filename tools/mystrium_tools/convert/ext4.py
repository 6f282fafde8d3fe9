# SPDX-License-Identifier: GPL-2.0-or-later
"""An ext4's free space, and shrinking it. resize2fs does not survive a power cut, so it works on
a snapshot."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..base import MIB, log, programs
from ..base.errors import CannotTell, Failure
from ..base.extents import Extents
from ..ciphers import Cipher
from ..host import block
from ..luks.disk import Disk, Writes
from ..luks.reencryption import ALIGNMENT
from . import snapshot

TYPES = ("ext2", "ext3", "ext4")
# The low half of the count of blocks, their size, the magic, the features, and the high half.
SUPERBLOCK = struct.Struct("<1028xI16xI28xH38xI236xI")
MAGIC, INCOMPAT_RECOVER, INCOMPAT_64BIT = 0xEF53, 0x4, 0x80
MIN_RUN = MIB  # a shorter one takes less time to move than its commit would
MIN_SKIPPED = 128 * MIB  # for less, nobody wants a job in the background

# Takes changed blocks, tells whether an offset was free, and has spare blocks
Apply = Callable[[Writes, Callable[[int], bool], Iterator[int]], None]


def free_space(path: Path) -> Extents:
    """In bytes, as the bitmaps have it.

    dumpe2fs's status is no guide: checksums lag while it is mounted, or its journal awaits replay.
    """
    dump = programs.run("dumpe2fs", path, good=programs.ANY_STATUS)
    fields = {name: int(value) for name, value in re.findall(r"(?m)^([\w ]+): +(\d+)$", dump)}
    lists = re.findall(r"(?m)^  Free blocks: (.*)\n", dump)
    groups = range(fields.get("First block", 0), fields.get("Block count", 0))
    if not lists or len(lists) != len(groups[:: fields["Blocks per group"]]):
        raise Failure(f"dumpe2fs cannot read all the bitmaps of {path}: is the disk failing?")
    runs, size = re.findall(r"(\d+)(?:-(\d+))?", " ".join(lists)), fields["Block size"]
    return Extents(range(int(start) * size, (int(end or start) + 1) * size) for start, end in runs)


def free_runs(path: Path) -> Extents:
    """The free space that is worth skipping, in a file system where it can be cleared later."""
    tags = block.probe(path)
    if tags.get("TYPE") != "ext4" or "PTTYPE" in tags:
        return Extents()
    features = set(superblock(path)["Filesystem features"].split())
    if not features >= {"has_journal", "extent"} or "bigalloc" in features:
        return Extents()
    aligned = (
        range(run.start + -run.start % ALIGNMENT, run.stop - run.stop % ALIGNMENT)
        for run in free_space(path)
    )
    runs = Extents(run for run in aligned if run.stop - run.start >= MIN_RUN)
    return runs if runs.size >= MIN_SKIPPED else Extents()


def is_sound(path: Path) -> bool:
    """Only then can its bitmaps be trusted. e2fsck -n passes over a journal that needs replay."""
    fields = superblock(path)
    is_unmounted = "needs_recovery" not in fields["Filesystem features"].split()
    return is_unmounted and fields["Filesystem state"] == "clean" and _is_clean(path)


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


def check_room(path: Path, size: int, name: str) -> None:
    fields, needed = superblock(path), excess(path, size)
    free = int(fields["Free blocks"]) * int(fields["Block size"])
    if free < 2 * needed:
        raise Failure(f"{name} is too full: free {-(-2 * needed // MIB)} MiB in it first")


def _check(disk: Disk, view: Path, fsck: str) -> None:
    try:
        programs.run("e2fsck", "-f", "-p", view, good=(0, 1))
    except CannotTell:
        raise
    except Failure as error:
        log.record_error(error)
        raise Failure(
            f"the file system of {disk} has errors that e2fsck does not mend unasked.\n"
            f"Back it up, {fsck}, and try again."
        ) from error


def _resize(disk: Disk, view: Path, size: int) -> None:
    """What resize2fs prints is about the snapshot, and asks for a repair that nothing needs."""
    try:
        programs.run("resize2fs", "-f", view, f"{size // snapshot.CHUNK * snapshot.CHUNK >> 10}K")
    except CannotTell:
        raise
    except Failure as error:
        log.record("%s", error)
        raise Failure(
            f"resize2fs cannot shrink the file system of {disk}, which is as it was.\n"
            "It may lack free blocks or inodes: delete some files, and try again. "
            "--debug shows the cause."
        ) from error


def _is_clean(view: Path) -> bool:
    """What e2fsck prints can name the user's files, and so must not reach the log."""
    with suppress(Failure):
        programs.run("e2fsck", "-f", "-n", view)
        return True
    return False


def shrink(disk: Disk, size: int, cipher: Cipher, apply: Apply, fsck: str) -> None:
    """The cipher protects the snapshot's store. fsck tells the user how to mend the file system."""
    # A journal that is yet to be replayed may hold a larger size.
    if not excess(disk.path, size) and not needs_recovery(disk.read(0, ALIGNMENT)):
        return
    block_size = int(superblock(disk.path)["Block size"])
    with snapshot.of(disk, cipher) as view:
        # Until e2fsck has replayed the journal, the bitmaps may be out of date.
        on_disk = free_space(disk.path)
        _check(disk, view.path, fsck)
        was_free = on_disk & free_space(view.path)
        # resize2fs guesses the smallest size far too high, and its test of the clock fails on a
        # board that has none. Should it run out of room, only the snapshot suffers.
        if excess(view.path, size):
            _resize(disk, view.path, size)
        if "bigalloc" in superblock(view.path)["Filesystem features"].split():
            _check(disk, view.path, fsck)  # resize2fs miscounts clusters
        if not _is_clean(view.path) or excess(view.path, size):
            raise Failure(f"resize2fs did not shrink the file system of {disk}, which is as it was")
        end = int(superblock(view.path)["Block count"]) * block_size
        needed = Extents([range(end)]) - free_space(view.path)

        def spare() -> Iterator[int]:
            yield from (offset for run in was_free - needed for offset in run[::block_size])
            raise Failure(f"{disk} is too full: free 32 MiB more in it first")

        def changes(source: Disk) -> Iterator[tuple[int, bytes]]:
            starts = range(0, snapshot.CHUNK, block_size)
            blocks = {(chunk + start) // block_size for chunk in view.written() for start in starts}
            for offset in (n * block_size for n in sorted(blocks) if n * block_size in needed):
                content = source.read(offset, block_size)
                if offset in was_free or content != disk.read(offset, block_size):
                    yield offset, content

        with Disk(view.path) as source:
            apply(changes(source), was_free.__contains__, spare())
