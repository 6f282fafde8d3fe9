# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking the header's backups off the boot partition.

They are there during the conversion, since the initramfs has no other disk. Left there, they would
let a passphrase open the root long after it was removed from the volume.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...base import files
from ...base.errors import Failure
from ...base.user import User
from ...host import block
from ...host.block import Device
from ...luks import stamp
from ...luks.disk import Disk
from .. import backups
from ..backups import Backups
from . import plan as plans

IF_VAR_IS_APART = Path("/etc/mystrium/header-backups")
REDO_DRAFT = "draft"  # a plan of version 1 may have left this unfinished redo file, with plaintext


def default_folder(root: Device) -> Path:
    return backups.DEFAULT if root in block.holding(backups.DEFAULT) else IF_VAR_IS_APART


def describe(root: Device, boot_folder: Path, wanted: Path | None) -> list[str]:
    """The folder that is wanted may lie inside the root or off it."""
    if wanted:
        Backups(wanted).check()
    return [
        f"- Keep the header's backup in {wanted or default_folder(root)}, and overwrite the one in",
        f"  {boot_folder}, which passphrases would open even after their removal.",
    ]


def on_boot_partition(boot_folder: Path, uuid: str | None) -> list[Path]:
    """This volume's files. The folder may also have been the --backup-dir of another volume."""
    paths = list((boot_folder / plans.FOLDER).glob("*"))
    ours = {uuid, REDO_DRAFT}
    if redo_files := {path.name for path in paths if path.suffix == ".redo"}:
        # A version 1 run that was cut short left plaintext there, under a UUID that it gave up.
        ours.update(Path(name).stem for name in redo_files - set(_named_by_stamps()))
    return sorted(path for path in paths if path.name.partition(".")[0] in ours)


def _named_by_stamps() -> Iterator[str]:
    for device in block.readable():
        with suppress(OSError, Failure), Disk(device.path) as disk:
            if found := stamp.find(disk):
                yield found.source


def erase(boot_folder: Path, uuid: str | None, but: Path | None = None) -> None:
    for path in on_boot_partition(boot_folder, uuid):
        if not (but and path.samefile(but)):
            files.shred(path)
    with suppress(OSError):  # it is gone, or not empty
        (boot_folder / plans.FOLDER).rmdir()


def move(root: Device, boot_folder: Path, wanted: str | Path | None, user: User) -> Path:
    """The new backup is flushed before any old one is touched. Return its path."""
    default, begun_in = Backups(default_folder(root)), Backups(boot_folder / plans.FOLDER)
    try:
        path = (Backups(Path(wanted)) if wanted else default).save(root.path, user, begun_in)
    except Failure as error:
        if not wanted:
            raise
        user.say(f"The header's backup goes to {default.folder} instead: {error}")
        path = default.save(root.path, user, begun_in)
    erase(boot_folder, path.stem, but=path)
    return path
