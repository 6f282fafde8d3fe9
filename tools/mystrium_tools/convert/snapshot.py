# SPDX-License-Identifier: GPL-2.0-or-later
"""A writable view of a device, whose changes go to an encrypted file and not to the device."""

import itertools
import os
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..base import MIB, programs
from ..base.errors import Failure
from ..ciphers import Cipher
from ..host import mapper
from ..luks.disk import SECTOR, Disk
from . import dm_crypt

FOLDER = Path("/var/tmp")
CHUNK = 4096
EXCEPTION = struct.Struct("<QQ")  # a chunk of the origin, and where the store has it


@dataclass(frozen=True)
class Snapshot:
    path: Path
    store: Disk

    def written(self) -> Iterator[int]:
        """The offsets of those chunks. After its header, the store has tables, each followed by
        the chunks that it lists."""
        for table in itertools.count(1, CHUNK // EXCEPTION.size + 1):
            for chunk, stored_at in EXCEPTION.iter_unpack(self.store.read(table * CHUNK, CHUNK)):
                if not stored_at:
                    return
                yield chunk * CHUNK


@contextmanager
def of(disk: Disk, cipher: Cipher) -> Iterator[Snapshot]:
    with tempfile.TemporaryFile(dir=FOLDER) as file:
        file.truncate(256 * MIB + disk.size // 1024 // MIB * MIB)
        with (
            dm_crypt.throwaway(Path(f"/proc/{os.getpid()}/fd/{file.fileno()}"), cipher) as mapping,
            Disk(mapping.path, os.O_RDWR) as store,
            mapper.loop(disk.path, "--read-only") as origin,  # which needs no claim on the disk
        ):
            with _blaming_the_folder(lambda: True):
                store.store([(0, bytes(CHUNK))])  # dm-snapshot takes zeros for a new store
            numbers = f"{origin.attribute('dev')} {mapping.attribute('dev')}"
            table = f"0 {disk.size // SECTOR} snapshot {numbers} P {CHUNK // SECTOR}\n"
            with mapper.temporary(table) as view:
                status = "dmsetup", "status", view.mapping
                with _blaming_the_folder(lambda: "/" not in programs.run(*status)):
                    yield Snapshot(view.path, store)


@contextmanager
def _blaming_the_folder(is_store_broken: Callable[[], bool]) -> Iterator[None]:
    try:
        yield
    except Failure as error:
        if is_store_broken():
            raise Failure(
                f"{FOLDER} is full or cannot be written: shrinking the file system needs "
                "some tens of MiB there"
            ) from error
        raise
