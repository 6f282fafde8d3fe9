# SPDX-License-Identifier: GPL-2.0-or-later
"""What an initramfs holds, read in one pass and without unpacking it to disk.

The format is in Linux's Documentation/driver-api/early-userspace/buffer-format.rst.
"""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ..base.errors import CannotTell
from . import compression
from .compression import Damaged

UIMAGE_MAGIC, UIMAGE_HEADER = b"\x27\x05\x19\x56", 64
CPIO_HEADER = re.compile(rb"07070[12]" + rb"([0-9A-Fa-f]{8})" * 13)
CPIO_HEADER_SIZE = 110
MODULE = re.compile(r"(?:usr/)?lib/modules/([^/]+)/(?:.*/)?([^/]+)\.ko(?:\.[a-z]+)?")
CRYPTTABS = ("cryptroot/crypttab", "etc/crypttab")  # of initramfs-tools; of the others
MAX_FILES, MAX_NAME, MAX_KEPT, MAX_PARTS = 200_000, 4096, 64 << 20, 32


@dataclass
class Initramfs:
    """Paths have no leading slash. Directories are left out."""

    sizes: dict[str, int] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)  # of the files that were asked for
    compressions: set[str] = field(default_factory=set)  # keys of compression.MAGICS

    def modules(self, release: str) -> dict[str, str]:
        """The path of each module for this very release, by its name with underscores."""
        matches = (MODULE.fullmatch(path) for path, size in self.sizes.items() if size)
        return {m[2].replace("-", "_"): m[0] for m in matches if m and m[1] == release}

    def releases(self) -> set[str]:
        return {match[1] for path in self.sizes if (match := MODULE.fullmatch(path))}

    def has_program(self, *names: str) -> bool:
        return any(size and path.rpartition("/")[2] in names for path, size in self.sizes.items())

    def text(self, path: str) -> str:
        """A file that was kept, such as one of CRYPTTABS. Empty if there is none."""
        return os.fsdecode(self.contents.get(path, b""))


def read(paths: Iterable[Path], keep: Callable[[str], bool] = lambda path: False) -> Initramfs:
    """Read images that are loaded together. Later files replace earlier ones, as at boot.

    The content of CRYPTTABS is kept, and that of each file for which keep() is true.
    Raises compression.Damaged if the kernel could not unpack it either, or else CannotTell.
    """
    reader = _Reader(keep)
    for path in paths:
        try:
            with path.open("rb") as file:
                reader.read_image(file)
        except OSError as error:
            raise CannotTell(error.strerror) from error
    return reader.image


class _Stream:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.chunk, self.start, self.position = chunks, b"", 0, 0

    def fill(self) -> bool:
        while self.start == len(self.chunk):
            if (chunk := next(self.chunks, None)) is None:
                return False
            self.chunk, self.start = chunk, 0
        return True

    def take(self, size: int, keep: bool = True) -> bytes:
        pieces = []
        self.position += size
        while size:
            if not self.fill():
                raise Damaged("its archive is cut short")
            step = min(size, len(self.chunk) - self.start)
            if keep:
                pieces.append(self.chunk[self.start : self.start + step])
            self.start, size = self.start + step, size - step
        return b"".join(pieces)

    def align(self) -> None:
        self.take(-self.position % 4)

    def skip_padding(self) -> bytes:
        """Return the byte that follows it, or nothing at the end."""
        while self.fill():
            if match := re.compile(rb"[^\0]").search(self.chunk, self.start):
                self.take(match.start() - self.start, keep=False)
                return match[0]
            self.take(len(self.chunk) - self.start, keep=False)
        return b""


class _Reader:
    def __init__(self, keep: Callable[[str], bool]) -> None:
        self.image, self.keep, self.files, self.kept = Initramfs(), keep, 0, 0
        self.links: dict[int, list[str]] = {}

    def read_image(self, file: BinaryIO) -> None:
        position = UIMAGE_HEADER if file.read(4) == UIMAGE_MAGIC else 0
        for _ in range(MAX_PARTS + 1):
            file.seek(position)
            stream = _Stream(iter(lambda: file.read(compression.CHUNK), b""))
            while stream.skip_padding() == b"0":
                self.read_member(stream)
            file.seek(position := position + stream.position)
            if not (head := file.read(8)):
                return
            if not (method := compression.identify(head)):
                raise CannotTell("it is not in a format that Linux unpacks")
            if compression.kernel_refuses(head):
                raise Damaged("its xz data has a checksum other than CRC32, which Linux refuses")
            self.image.compressions.add(method)
            file.seek(position)
            stream = _Stream(compression.unpack(file, method))
            while stream.skip_padding():
                self.read_member(stream)
            position = file.tell()
        raise CannotTell(f"it has over {MAX_PARTS} compressed parts")

    def read_member(self, stream: _Stream) -> None:
        if not (header := CPIO_HEADER.fullmatch(stream.take(CPIO_HEADER_SIZE))):
            raise Damaged("it holds something that is no cpio archive")
        inode, mode, links, size, name_size = (int(header[i], 16) for i in (1, 2, 5, 7, 12))
        self.files += 1
        if self.files > MAX_FILES or name_size > MAX_NAME:
            raise CannotTell(f"it has over {MAX_FILES} files, or a name of over {MAX_NAME} bytes")
        name = os.fsdecode(stream.take(name_size).rstrip(b"\0")).removeprefix("./").lstrip("/")
        stream.align()
        names = [name]
        if name == "TRAILER!!!":
            names, self.links = [], {}
        elif stat.S_ISDIR(mode):
            names = []
        elif stat.S_ISREG(mode) and links > 1:  # the data comes with one of its names only
            self.links.setdefault(inode, []).append(name)
            names = self.links.pop(inode) if size else names
        wanted = [name for name in names if name in CRYPTTABS or self.keep(name)]
        self.kept += size if wanted else 0
        if self.kept > MAX_KEPT:
            raise CannotTell(f"the files to be read from it are over {MAX_KEPT >> 20} MiB")
        content = stream.take(size, keep=bool(wanted))
        stream.align()
        self.image.sizes.update(dict.fromkeys(names, size))
        self.image.contents.update(dict.fromkeys(wanted, content))
