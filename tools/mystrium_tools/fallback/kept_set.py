# SPDX-License-Identifier: GPL-2.0-or-later
"""The kept set: a folder of the firmware partition that is either whole or not there."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from ..base import files, programs
from ..base.errors import Failure
from ..host.tree import read_bytes
from ..loaders.pi import KEPT_FOLDER as FOLDER

MANIFEST = "manifest.json"
DRAFT, OLD = f"{FOLDER}.new", f"{FOLDER}.old"


@dataclass(frozen=True)
class Manifest:
    release: str
    booted: bool
    recipe: list[str]  # how the root was opened then: its name, source and cipher, and root=
    hashes: dict[str, str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def flush(folder: Path) -> None:
    """Put a whole file system on its disk. On FAT, only fsync also empties the disk's cache."""
    programs.run("sync", "--file-system", folder)
    files.sync(folder)


def load(firmware: Path) -> Manifest | None:
    try:
        return Manifest(**json.loads(read_bytes(firmware / FOLDER / MANIFEST)))
    except (ValueError, TypeError):
        return None


def is_intact(firmware: Path, manifest: Manifest) -> bool:
    """Its command line may have been edited, to rescue the system."""
    for name, wanted in manifest.hashes.items():
        path = firmware / FOLDER / name
        if not path.is_file() or (path.suffix != ".txt" and digest(path.read_bytes()) != wanted):
            return False
    return True


def recover(firmware: Path) -> None:
    """Clear up after a power cut."""
    if (firmware / OLD).exists() and not (firmware / FOLDER).exists():
        _rename(firmware, OLD, FOLDER)
    _delete(firmware, DRAFT)
    _delete(firmware, OLD)


def store(firmware: Path, manifest: Manifest, contents: dict[str, bytes]) -> None:
    """Replace the set. The firmware must not be pointed at it meanwhile."""
    contents = {**contents, MANIFEST: json.dumps(asdict(manifest), indent=1).encode()}
    _make_room(firmware, [len(content) for content in contents.values()])
    try:
        for name, content in contents.items():
            path = firmware / DRAFT / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        flush(firmware)
        if (firmware / FOLDER).exists():
            _rename(firmware, FOLDER, OLD)
        _rename(firmware, DRAFT, FOLDER)
    finally:
        recover(firmware)


def discard(firmware: Path) -> None:
    if (firmware / FOLDER).exists():
        _rename(firmware, FOLDER, DRAFT)
        _delete(firmware, DRAFT)


def _make_room(firmware: Path, sizes: list[int]) -> None:
    """Where two sets do not fit, the old one goes first: the files being kept will boot."""
    disk = os.statvfs(firmware)

    def on_disk(sizes: list[int]) -> int:
        return sum(-(-size // disk.f_frsize) for size in sizes) * disk.f_frsize

    # We must not be the reason why the next kernel, which is larger, does not fit.
    lacking = on_disk(sizes) * 5 // 4 - disk.f_bavail * disk.f_frsize
    if lacking > 0:
        lacking -= on_disk([path.stat().st_size for path in (firmware / FOLDER).rglob("*")])
        if lacking > 0:
            raise Failure(f"{firmware} needs {(lacking >> 20) + 1} MiB more room to keep a kernel")
        discard(firmware)


def _rename(firmware: Path, old: str, new: str) -> None:
    (firmware / old).rename(firmware / new)
    files.sync(firmware)


def _delete(firmware: Path, name: str) -> None:
    if (firmware / name).exists():
        shutil.rmtree(firmware / name)
