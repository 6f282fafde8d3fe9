# SPDX-License-Identifier: GPL-2.0-or-later
"""libcryptsetup's two locks, taken as its lib/utils_device_locking.c takes them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base.errors import Failure
from .disk import Disk

FOLDER = Path("/run/cryptsetup")


@contextmanager
def metadata(disk: Disk, mode: int) -> Iterator[None]:
    """Wait for other readers or writers of the header. The mode is LOCK_SH or LOCK_EX."""
    if disk.is_file:
        with disk.path.open("rb" if mode == fcntl.LOCK_SH else "r+b") as file:
            fcntl.flock(file, mode)
            yield
    else:
        number = os.fstat(disk.descriptor).st_rdev
        with _resource(f"L_{os.major(number)}:{os.minor(number)}", mode):
            yield


@contextmanager
def reencryption(disk: Disk, uuid: str) -> Iterator[None]:
    """While this lasts, cryptsetup neither opens the volume nor moves its data."""
    try:
        with _resource(f"LN_LUKS2-reencryption-{uuid}", fcntl.LOCK_EX | fcntl.LOCK_NB):
            yield
    except BlockingIOError as error:
        raise Failure(f"cryptsetup is reencrypting {disk}: wait for it to end") from error


@contextmanager
def _resource(name: str, mode: int) -> Iterator[None]:
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    while True:
        with (FOLDER / name).open("ab") as file:
            fcntl.flock(file, mode)
            # libcryptsetup deletes the file as it unlocks, so this one may be a lock no more.
            is_current = False
            with suppress(FileNotFoundError):
                is_current = os.path.samestat(os.fstat(file.fileno()), (FOLDER / name).stat())
            if is_current:
                yield
                return
