# SPDX-License-Identifier: GPL-2.0-or-later
"""Blocks that another program has reserved since the conversion, and never written.

They read as zeros, and keep their old content on the disk. The kernel can exchange them for ours
while their file is in use, as it does for e4defrag. Then they are free, and get cleared as such.
"""

import fcntl
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..base import MIB
from ..base.extents import Extents
from .holdings import FIEMAP_FLAG_SYNC, Holding, unwritten

EXT4_IOC_MOVE_EXT = 0xC028660F
MOVE_EXTENT = struct.Struct("=4xIQQQQ")  # the donor; then in blocks: both starts, all, and done
STEP = 16 * MIB


@contextmanager
def _opened(path: Path, mode: int) -> Iterator[int]:
    descriptor = os.open(path, mode | os.O_NOFOLLOW | os.O_NOATIME | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _files(top: Path) -> Iterator[Path]:
    """Those of this file system alone."""
    folders, number = [top], top.stat().st_dev
    while folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(
                    FileNotFoundError, PermissionError
                ):  # deleted, or a user's FUSE mount
                    if entry.stat(follow_symlinks=False).st_dev != number:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry))
                    elif entry.is_file(follow_symlinks=False):
                        yield Path(entry)


def _places(descriptor: int, wanted: Extents, flags: int = 0) -> Extents:
    """Where in the file those blocks are."""
    return Extents(
        range(position + part.start - run.start, position + part.stop - run.start)
        for run, position in unwritten(descriptor, flags)
        for part in wanted.within(run)
    )


def within(folder: Path, wanted: Extents) -> Iterator[Path]:
    """The files that have reserved some of these blocks. A write in progress looks alike."""
    for path in _files(folder) if wanted else ():
        with suppress(FileNotFoundError), _opened(path, os.O_RDONLY) as file:
            if _places(file, wanted) and _places(file, wanted, FIEMAP_FLAG_SYNC):
                yield path


def exchange(
    path: Path, folder: Path, wanted: Extents, clear: Callable[[Holding], None]
) -> str | None:
    """Return what to tell the user, if the kernel refuses."""
    block = os.statvfs(folder).f_frsize
    try:
        with suppress(FileNotFoundError), _opened(path, os.O_RDWR) as file:
            for piece in _places(file, wanted, FIEMAP_FLAG_SYNC).pieces(STEP):
                with closing(Holding(folder)) as donor:
                    os.posix_fallocate(donor.descriptor, piece.start, len(piece))
                    clear(donor)
                    first, count = piece.start // block, len(piece) // block
                    request = MOVE_EXTENT.pack(donor.descriptor, first, first, count, 0)
                    fcntl.ioctl(file, EXT4_IOC_MOVE_EXT, bytearray(request))
                    os.fsync(file)
    except OSError as error:
        return (
            f"{path} has reserved space that still holds old content, and ext4 does not exchange "
            f"that ({error.strerror}). Replace the file by a copy, after swapoff if it is swap"
        )
    return None
