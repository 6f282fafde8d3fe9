# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel's ciphers, through dm-crypt, which will also have to open the converted volume."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from ..base import MIB
from ..base.errors import Failure
from ..ciphers import Cipher
from ..host import mapper
from ..host.block import Device
from ..luks import library
from ..luks import metadata as md
from ..luks.disk import SECTOR, Disk, in_memory
from ..luks.library import Key
from ..luks.metadata import Json
from ..luks.reencryption import Keys


def whole_segment(cipher_spec: str, offset: int = 0, sector_size: int = SECTOR) -> Json:
    return {"encryption": cipher_spec, "offset": offset, "iv_tweak": 0, "sector_size": sector_size}


def target(segment: Json, key: Key, device: Device, flags: tuple[str, ...] = ()) -> str:
    """A line of a table, less its start and length."""
    if segment["sector_size"] != SECTOR:
        flags += (f"sector_size:{segment['sector_size']}",)
    place = f"{device.attribute('dev')} {int(segment['offset']) // SECTOR}"
    options = f" {len(flags)} {' '.join(flags)}" if flags else ""
    return f"crypt {segment['encryption']} {key.hex()} {segment['iv_tweak']} {place}{options}"


def table(
    metadata: Json,
    keys: Keys,
    device: Device,
    size: int,
    fenced: range = range(0),
    flags: tuple[str, ...] = (),
) -> str:
    """Of a volume that may be halfway. The fenced part gives I/O errors."""
    lines, position = [], 0
    for number in md.data_segments(metadata):
        segment, digest = metadata["segments"][number], md.digest_of(metadata, "segments", number)
        end = size if segment["size"] == "dynamic" else position + int(segment["size"])
        cuts = {position, end, *(c for c in (fenced.start, fenced.stop) if position < c < end)}
        for start, stop in pairwise(sorted(cuts)):
            offset = int(segment["offset"]) + start - position
            if start in fenced:
                line = "error"
            elif digest is None:
                line = f"linear {device.attribute('dev')} {offset // SECTOR}"
            else:
                tweak = int(segment["iv_tweak"]) + (start - position) // SECTOR
                part = segment | {"offset": offset, "iv_tweak": tweak}
                line = target(part, keys[digest], device, flags)
            lines.append(f"{start // SECTOR} {(stop - start) // SECTOR} {line}\n")
        position = end
    return "".join(lines)


@contextmanager
def halfway(file: Path, metadata: Json, keys: Keys, size: int) -> Iterator[Device]:
    """The plaintext of a half-converted volume that has no hotzone, read-only."""
    with (
        mapper.loop(file, "-r") as below,
        mapper.temporary(table(metadata, keys, below, size), "-r") as mapping,
    ):
        yield mapping


@contextmanager
def opened(file: Path, segment: Json, key: Key, size: int, *options: str) -> Iterator[Device]:
    """The plaintext of a segment of a file or device. The option "-r" makes it read-only."""
    with mapper.loop(file, *options) as below:
        line = f"0 {size // SECTOR} {target(segment, key, below)}\n"
        with mapper.temporary(line, *options) as mapping:
            yield mapping


@contextmanager
def throwaway(file: Path, cipher: Cipher) -> Iterator[Device]:
    """What is written here reaches the file under a key that nobody keeps."""
    segment, size = whole_segment(cipher.spec), file.stat().st_size
    with library.random_key(cipher.key_size) as key, opened(file, segment, key, size) as mapping:
        yield mapping


def lacks(cipher: Cipher) -> bool:
    """Does dm-crypt refuse this cipher in the running kernel?"""
    # The outer loop device shows that a failure below is the cipher's, and not losetup's.
    with in_memory(MIB) as scratch, mapper.loop(scratch.path):
        try:
            with throwaway(scratch.path, cipher):
                return False
        except Failure:
            return True


class SectorCipher:
    """dm-crypt as a function. It maps a sparse file in memory, which only ever holds ciphertext."""

    def __init__(self, plaintext: Disk, ciphertext: Disk) -> None:
        self._plaintext, self._ciphertext = plaintext, ciphertext

    def encrypt(self, position: int, content: bytes) -> bytes:
        return self._pass(self._plaintext, self._ciphertext, position, content)

    def decrypt(self, position: int, content: bytes) -> bytes:
        return self._pass(self._ciphertext, self._plaintext, position, content)

    def _pass(self, into: Disk, out_of: Disk, position: int, content: bytes) -> bytes:
        into.write(position, content)
        result = out_of.read(position, len(content))
        for size in (0, self._ciphertext.size):  # which frees the memory
            os.ftruncate(self._ciphertext.descriptor, size)
        return result


@contextmanager
def sector_cipher(segment: Json, key: Key, size: int) -> Iterator[SectorCipher]:
    """For positions up to this size."""
    with (
        in_memory(size) as ciphertext,
        opened(ciphertext.path, segment | {"offset": 0}, key, size) as mapping,
        Disk(mapping.path, os.O_RDWR) as plaintext,
    ):
        yield SectorCipher(plaintext, ciphertext)
