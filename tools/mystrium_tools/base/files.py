# SPDX-License-Identifier: GPL-2.0-or-later
"""Changing files so that a power cut leaves the old content or the new."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".mystrium-new"  # a power cut can leave such a file beside the one it was to replace


def sync(path: Path) -> None:
    """Flush a file, or a directory's entries."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o755) -> None:
    """With its parents, and durably. The mode is for the folder itself."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode)
        sync(folder.parent)


def replace(path: Path, content: bytes, mode: int = 0o644, is_secret: bool = False) -> None:
    """Write a file whole. One that exists keeps its mode and owner, and a link to it stays one."""
    path, owner = path.resolve(), None
    if path.exists():
        status = path.stat()
        mode, owner = stat.S_IMODE(status.st_mode), (status.st_uid, status.st_gid)
    draft = path.with_name(path.name + DRAFT_SUFFIX)
    discard = partial(shred, draft) if is_secret else partial(draft.unlink, missing_ok=True)
    discard()
    try:
        with open(draft, "xb", opener=private) as file:
            file.write(content)
            file.flush()
            if owner:  # before the mode, since it clears the set-user-ID bit
                with _where_supported():
                    os.fchown(file.fileno(), *owner)
            with _where_supported():
                os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # write() names no file
    finally:
        discard()
    sync(path)  # on FAT, the directory's entry is written with the file's inode
    sync(path.parent)


def replace_secret(path: Path, content: bytes) -> None:
    """As replace(), and overwrite the old content, which would otherwise stay in free space."""
    if not path.exists():
        return replace(path, content, 0o600, is_secret=True)
    with path.open("r+b") as old:
        replace(path, content, is_secret=True)
        if not os.fstat(old.fileno()).st_nlink:  # another name for it is the user's own copy
            _overwrite(old)
    return None


@contextmanager
def _where_supported() -> Iterator[None]:
    """FAT takes modes and owners from its mount options, and refuses to change them."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS):
            raise


def private(path: str, flags: int) -> int:
    """For open(), to make a file that only its owner can read."""
    return os.open(path, flags, 0o600)


def _overwrite(file: BinaryIO) -> None:
    for left in range(os.fstat(file.fileno()).st_size, 0, -(1 << 16)):
        file.write(bytes(min(left, 1 << 16)))  # a full disk has no room for more
    file.flush()
    os.fsync(file.fileno())


def shred(path: Path) -> None:
    """Overwrite a file and delete it. Flash may keep the old content all the same."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        _overwrite(file)
    path.unlink()
    sync(path.parent)
