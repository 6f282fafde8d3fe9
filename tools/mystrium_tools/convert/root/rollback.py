# SPDX-License-Identifier: GPL-2.0-or-later
"""Undoing a preparation that fails or is interrupted."""

import os
import shutil
import signal
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...base import files, process
from ...base.errors import Failure, explain
from ...base.user import User


@dataclass
class Rollback:
    folder: Path  # for the files' old content
    signals: list[int]
    steps: list[Callable[[], None]] = field(default_factory=list)
    is_allowed: bool = True

    def keep(self, *paths: Path) -> None:
        """Remember these files, or their absence, before they change."""
        for path in paths:
            for folder in reversed(path.parents):
                if not folder.exists():
                    self.steps.append(_folder_remover(folder))
            self.steps.append(self._restorer(path) if path.exists() else _file_remover(path))

    def stop_if_interrupted(self) -> None:
        if self.signals:
            raise Failure(f"interrupted by {signal.Signals(self.signals[0]).name}")

    def _restorer(self, path: Path) -> Callable[[], None]:
        copy, before = self.folder / str(len(self.steps)), path.stat()
        shutil.copyfile(path, copy)

        def restore() -> None:
            content = copy.read_bytes()
            if not path.exists() or path.read_bytes() != content:
                files.replace(path, content, stat.S_IMODE(before.st_mode))
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

        return restore


def _file_remover(path: Path) -> Callable[[], None]:
    return lambda: files.shred(path)  # it may be a header's backup


def _folder_remover(folder: Path) -> Callable[[], None]:
    def remove() -> None:
        with suppress(OSError):  # it was never made, or has others' files by now
            folder.rmdir()

    return remove


@contextmanager
def on_failure(user: User) -> Iterator[Rollback]:
    """Undo the changes, the last one first. Ctrl-C waits for stop_if_interrupted() meanwhile.

    An undo that fails ends the rollback, since each change rests on the earlier ones: an initramfs
    that has the converter must keep its plan.
    """
    with (
        process.signals_deferred() as signals,
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
    ):
        rollback = Rollback(Path(folder), signals)
        try:
            yield rollback
        except BaseException:
            if not rollback.is_allowed:
                raise
            try:
                for step in reversed(rollback.steps):
                    step()
            except OSError as error:
                user.say(
                    f"The preparation has failed, and cannot be undone: {explain(error)}",
                    "The next boot may start the conversion. To see, run: sudo mystrium status",
                )
            else:
                user.say("The preparation is undone, and the system is as it was.")
            raise
