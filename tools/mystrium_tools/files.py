# SPDX-License-Identifier: GPL-2.0-only
"""Changing files so that a power cut leaves the old content or the new."""

import os
import stat
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file, or a directory's entries."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Write a file whole. One that exists keeps its mode, and a link keeps pointing at it."""
    path = path.resolve()
    if path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f"{path.name}.mystrium-new")
    draft.unlink(missing_ok=True)
    try:
        # FAT has no modes. It ignores one that open() is given, but refuses chmod().
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path)  # on FAT, the directory's entry is written with the file's inode
    sync(path.parent)


def private(path: str, flags: int) -> int:
    """For open(), to make a file that only its owner can read."""
    return os.open(path, flags, 0o600)


def shred(path: Path) -> None:
    """Overwrite a file and delete it. Flash may keep the old content all the same."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        for _ in range(0, path.stat().st_size, 1 << 16):
            file.write(bytes(1 << 16))
    sync(path)
    path.unlink()
