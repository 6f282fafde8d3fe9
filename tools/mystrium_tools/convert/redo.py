# SPDX-License-Identifier: GPL-2.0-only
"""Many writes to a device that count as one.

They go to a file first. Then one sector of the device, the one with its signature, is replaced by
a stamp that names that file. Before that the device is untouched. After it nothing recognises the
device, until the writes have been replayed and the last of them has replaced the stamp.
"""

import gzip
import hashlib
import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import files
from . import MIB, Refusal, devices

Writes = Iterable[tuple[int, bytes]]  # offsets and contents, in whole sectors

SECTOR = 512
LUKS1_SIGNATURE, EXT4_SIGNATURE = 0, 1024
STAMP = b"mystrium-convert was interrupted here. Run it again, with the backup folder that has\n"
RECORD = struct.Struct(">QI")


def commit(device: Path, signature: int, writes: Writes, log: Path) -> None:
    """The writes must include the signature's sector. They reach the disk in their order."""
    draft = log.with_name("draft")
    try:
        with open(draft, "wb", opener=files.private) as raw, gzip.open(raw, "wb", 1) as file:
            for offset, content in writes:
                file.write(RECORD.pack(offset, len(content)) + content)
        files.sync(draft)
        draft.rename(log)
    except OSError as error:
        raise Refusal(f"cannot write to {log.parent}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
    files.sync(log)
    files.sync(log.parent)
    stamp = STAMP + f"{log.name} {_digest(log)}\n".encode()
    devices.write(device, signature, stamp.ljust(SECTOR, b"\0"))
    replay(device, log.parent)


def pending(device: Path) -> tuple[int, str, str] | None:
    """Where the device's stamp is, and the name and the digest of its file."""
    for offset in (LUKS1_SIGNATURE, EXT4_SIGNATURE):
        sector = devices.read(device, offset, SECTOR)
        if match := re.match(re.escape(STAMP) + rb"([-\w]+\.redo) (\w+)\n", sector):
            return offset, match[1].decode(), match[2].decode()
    return None


def replay(device: Path, folder: Path) -> None:
    if not (stamp := pending(device)):
        return
    signature, log = stamp[0], folder / stamp[1]
    if not log.is_file() or _digest(log) != stamp[2]:
        raise Refusal(
            f"{device} is half changed, and the rest of the change is in {log.name}, which is "
            f"{'damaged' if log.exists() else 'not'} in {folder}.\n"
            "Do not write to the device or repair it. Give --backup-dir as in the first run."
        )
    for offset, content in _read(log):
        if 0 <= (start := signature - offset) < len(content):
            last = content[start : start + SECTOR]
            kept = devices.read(device, signature, SECTOR)
            content = content[:start] + kept + content[start + SECTOR :]
        devices.write(device, offset, content)
    devices.write(device, signature, last)
    files.shred(log)


def merged(writes: Writes) -> Iterator[tuple[int, bytes]]:
    """Join neighbours, since each write waits for the disk."""
    start, run = 0, bytearray()
    for offset, content in writes:
        if run and (offset != start + len(run) or len(run) >= MIB):
            yield start, bytes(run)
            run.clear()
        start = start if run else offset
        run += content
    if run:
        yield start, bytes(run)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(log: Path) -> Iterator[tuple[int, bytes]]:
    with gzip.open(log) as file:
        while record := file.read(RECORD.size):
            offset, length = RECORD.unpack(record)
            yield offset, file.read(length)
