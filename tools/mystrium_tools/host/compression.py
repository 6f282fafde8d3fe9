# SPDX-License-Identifier: GPL-2.0-or-later
"""The formats that kernels, modules and initramfs images are compressed in, read as streams."""

import bz2
import lzma
import os
import subprocess
import zlib
from collections.abc import Generator
from typing import BinaryIO

from ..base import programs
from ..base.errors import CannotTell

CHUNK = 1 << 18
MAX_UNPACKED = 4 << 30
MAX_WINDOW = 256 << 20

MAGICS = {
    "gzip": b"\x1f\x8b\x08",
    "xz": b"\xfd7zXZ\0",
    "zstd": b"\x28\xb5\x2f\xfd",
    "lz4": b"\x02\x21\x4c\x18",  # the legacy format, which is the kernel's
    "lzo": b"\x89LZO\0",
    "bzip2": b"BZh",
    "lzma": b"\x5d\0\0",
}
PROGRAMS = {"zstd": "zstd", "lz4": "lz4", "lzo": "lzop"}

Chunks = Generator[bytes, None, None]


class Damaged(CannotTell):
    """The data is cut short, or is not what it claims to be."""


def identify(head: bytes) -> str | None:
    return next((name for name, magic in MAGICS.items() if head.startswith(magic)), None)


def kernel_refuses(head: bytes) -> bool:
    """Is this xz with a checksum that the kernel's decoder lacks? It has only CRC32."""
    return identify(head) == "xz" and head[7:8] > b"\1"


def unpack(file: BinaryIO, method: str) -> Chunks:
    """Decompress from the file's position, and leave that after the compressed data."""
    total = 0
    for chunk in _by_program(file, method) if method in PROGRAMS else _by_library(file, method):
        total += len(chunk)
        if total > MAX_UNPACKED:
            raise CannotTell(f"it unpacks to over {MAX_UNPACKED >> 30} GiB")
        yield chunk


def _by_library(file: BinaryIO, method: str) -> Chunks:
    decoder: zlib._Decompress | bz2.BZ2Decompressor | lzma.LZMADecompressor
    if method == "gzip":
        decoder = zlib.decompressobj(zlib.MAX_WBITS | 16)
    elif method == "bzip2":
        decoder = bz2.BZ2Decompressor()
    else:
        decoder = lzma.LZMADecompressor(memlimit=MAX_WINDOW)
    while not decoder.eof:
        if isinstance(decoder, bz2.BZ2Decompressor | lzma.LZMADecompressor):
            hungry, data = decoder.needs_input, b""
        else:
            hungry, data = not decoder.unconsumed_tail, decoder.unconsumed_tail
        if hungry and not (data := file.read(CHUNK)):
            raise Damaged(f"its {method} data is cut short")
        try:
            yield decoder.decompress(data, CHUNK)
        except (zlib.error, lzma.LZMAError, OSError) as error:
            raise Damaged(f"its {method} data is damaged") from error
    file.seek(-len(decoder.unused_data), os.SEEK_CUR)


def _by_program(file: BinaryIO, method: str) -> Chunks:
    """A program takes the rest of the file, and cannot say whether it failed on our part."""
    program = PROGRAMS[method]
    with open(f"/dev/fd/{file.fileno()}", "rb", buffering=0) as rest:  # noqa: PTH123
        rest.seek(file.tell())
        streams = {"stdin": rest, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with programs.started(program, "-dc", **streams) as process:
            assert process.stdout
            while chunk := process.stdout.read(CHUNK):
                yield chunk
    if process.returncode:
        raise CannotTell(f"{program} cannot unpack it")
    file.seek(0, os.SEEK_END)
