# SPDX-License-Identifier: GPL-2.0-only
"""The folder, off the volume, that takes the header's backup and redo.py's files."""

import re
from dataclasses import dataclass
from pathlib import Path

from .. import files
from ..system import block
from ..system.block import Device
from . import Refusal, devices, header
from .library import Volume

DEFAULT = Path("/var/backups/mystrium")
VOLATILE = ("overlay", "ramfs", "rootfs", "tmpfs", "devtmpfs")
DATA_FIRST = "A power cut loses nothing, but a failing disk can: back up the data first."
LIMITS = """\
That backup restores the header and its keyslots, and none of the data. It opens with today's
passphrases, even those that you remove later. Older backups no longer fit: never restore one."""


@dataclass(frozen=True)
class Backups:
    folder: Path

    def check(self, device: Device) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise Refusal(f"{self.folder} is not a folder")
        if device in block.holding(self.folder):
            raise Refusal(f"{self.folder} lies on the volume itself: give another --backup-dir")
        if block.mount_of(self.folder).type in VOLATILE:
            raise Refusal(f"{self.folder} would not outlast a power cut: give another --backup-dir")

    def save_unfinished(self, draft: Path) -> None:
        """It has both keys, so with it an expert can read a volume that was left half done."""
        self._save(draft, self.path(draft, "unfinished"))

    def is_outdated(self, device: Path) -> bool:
        return self.path(device, "unfinished").exists()

    def save(self, device: Path) -> Path:
        self._save(device, path := self.path(device, "header"))
        for suffix in ("redo", "unfinished"):
            files.shred(self.path(device, suffix))
        return path

    def path(self, source: Path, suffix: str) -> Path:
        with Volume(source).load() as volume:
            return self.folder / f"{re.sub('[^0-9A-Za-z]', '-', volume.text('uuid'))}.{suffix}"

    def _save(self, source: Path, path: Path) -> None:
        """In the form that `cryptsetup luksHeaderRestore` takes."""
        try:
            for folder in reversed((self.folder, *self.folder.parents)):
                if not folder.exists():
                    folder.mkdir(mode=0o700)
                    files.sync(folder.parent)
            files.replace(path, devices.read(source, 0, header.size(source)), 0o600)
        except OSError as error:
            raise Refusal(f"cannot write {path}: {error.strerror}") from error
