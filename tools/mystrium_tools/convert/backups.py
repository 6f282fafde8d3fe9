# SPDX-License-Identifier: GPL-2.0-or-later
"""The folder, off the volume, that takes the header's backups."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..base import files
from ..base.errors import Failure
from ..base.user import User
from ..host import block
from ..host.block import Device
from ..luks import header as headers
from ..luks import keyslots
from ..luks import metadata as md
from ..luks.disk import Disk
from ..luks.header import Header
from ..luks.metadata import Json

DEFAULT = Path("/var/backups/mystrium")
VOLATILE = ("overlay", "ramfs", "rootfs", "tmpfs", "devtmpfs")
DATA_FIRST = "A power cut loses nothing, but a failing disk can: back up the data first."
LIMITS = """\
That backup restores the header and its keyslots, and none of the data. It opens with today's
passphrases, even those that you remove later. Older backups no longer fit: never restore one."""
SET_ASIDE = """\
{path} had another key, perhaps that of a copy of this disk.
That backup is now {kept}."""


@dataclass(frozen=True)
class Backups:
    folder: Path

    def check(self, device: Device | None = None) -> None:
        """The folder must not lie on the device."""
        if self.folder.exists() and not self.folder.is_dir():
            raise Failure(f"{self.folder} is not a folder: give another --backup-dir")
        if device in block.holding(self.folder):
            raise Failure(f"{self.folder} lies on the volume itself: give another --backup-dir")
        if block.mount_of(self.folder).type in VOLATILE:
            raise Failure(f"{self.folder} would not outlast a power cut: give another --backup-dir")

    def save_unfinished(self, draft: Header) -> Path:
        """It has both keys, so with it an expert can read a volume whose header is lost halfway."""
        return self.save_as(draft, "unfinished")

    def is_outdated(self, device: Path) -> bool:
        return self.path(device, "unfinished").exists()

    def save(self, device: Path, user: User, begun_in: "Backups | None" = None) -> Path:
        """begun_in has the unfinished backup, if this folder does not."""
        with Disk(device) as disk:
            path = self.path_of((header := headers.load(disk)).uuid, "header")
            if key := (begun_in or self)._foreign_key(path, header):
                kept = path.rename(path.with_suffix(f".{key}.header"))
                files.sync(self.folder)
                user.say(SET_ASIDE.format(path=path, kept=kept))
            self.save_as(header, "header")
        for suffix in (".redo", ".unfinished"):
            files.shred(path.with_suffix(suffix))
        return path

    def discard(self, header: Header) -> None:
        """Of a volume that is no more."""
        path = self.path_of(header.uuid, "header")
        if not self._foreign_key(path, header):
            files.shred(path)
        files.shred(path.with_suffix(".unfinished"))

    def _foreign_key(self, backup: Path, header: Header) -> str | None:
        """The ID of the backup's key, unless the volume has that key or had it until now.

        A copy of a disk has the same UUID, and once it is converted another key.
        """
        unfinished = _metadata(self.path_of(header.uuid, "unfinished")) or header.metadata
        own = md.key_ids(header.metadata) | md.key_ids(unfinished)
        metadata = _metadata(backup)
        return md.key_id(metadata) if metadata and md.key_id(metadata) not in own else None

    def path(self, device: Path, suffix: str) -> Path:
        with Disk(device) as disk, keyslots.volume(disk) as volume:
            return self.path_of(volume.text("uuid"), suffix)

    def path_of(self, uuid: str, suffix: str) -> Path:
        return self.folder / f"{re.sub('[^0-9A-Za-z]', '-', uuid)}.{suffix}"

    def save_as(self, header: Header, suffix: str) -> Path:
        path, content = self.path_of(header.uuid, suffix), headers.image(header)
        try:
            files.make_folder(self.folder, 0o700)
            files.replace_secret(path, content)
        except OSError as error:
            raise Failure(f"cannot write {path}: {error.strerror}") from error
        return path


def _metadata(backup: Path) -> Json | None:
    """None if the backup is absent or damaged."""
    with suppress(Failure, OSError), Disk(backup) as disk:
        return headers.load(disk).metadata
    return None
