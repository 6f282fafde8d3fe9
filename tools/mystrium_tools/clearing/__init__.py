# SPDX-License-Identifier: GPL-2.0-or-later
"""Overwriting the free space that a conversion has skipped, while the file system is in use.

Every write goes through a file of our own, so that no mistake here can reach the user's data.
"""

import fcntl
import os
import select
import time
from contextlib import closing, suppress
from pathlib import Path

from ..base import MIB, files, programs
from ..base.errors import Failure
from ..base.extents import Extents
from ..base.user import User
from ..convert import claim, ext4
from ..host import block, fstab
from ..host.block import Device
from ..luks import free_space, reencryption
from ..luks import header as headers
from ..luks import metadata as md
from ..luks.disk import Disk
from ..luks.free_space import Progress
from ..luks.metadata import Json
from . import holdings, reserved
from .holdings import Holding

SAVE_SECONDS, MAX_PASSES = 30, 8
BLANKS = bytes(MIB), b"\xff" * MIB  # what an erased flash reads as


def pending(device: Device) -> Json | None:
    """The metadata of a volume that has free space to clear, and no conversion under way."""
    with Disk(device.path) as disk:
        metadata = headers.load(disk).metadata if headers.is_luks2(disk) else {}
    return metadata if free_space.skipped(metadata) and not reencryption.token(metadata) else None


def mount_point(mapping: Device) -> Path | None:
    """Where it is mounted for writing. A longer name is more likely to be a subfolder's."""
    mounts = (m for m in fstab.read(Path("/proc/mounts")) if "rw" in m.options and m.type == "ext4")
    places = (Path(m.target) for m in mounts if block.holding(Path(m.target))[:1] == [mapping])
    return min(places, key=lambda place: len(place.parts), default=None)


def run_once_mounted(mapping: Device, user: User) -> None:
    """For each volume that gets opened. Waiting keeps nothing open that would stop its closing."""
    below = list(mapping.stack())[1:2]
    if not below or not pending(below[0]):
        return
    with Path("/proc/mounts").open() as mounts:
        while not mount_point(mapping):
            select.select([], [], [mounts])
    run(below[0], user)


def run(device: Device, user: User) -> bool:
    """Was there anything to clear?"""
    if not (metadata := pending(device)):
        return False
    if not (mapping := next(device.above(), None)) or not (folder := mount_point(mapping)):
        raise Failure(f"{device} has free space to clear: open it, and mount it for writing")
    files.make_folder(free_space.FOLDER, 0o700)
    with (free_space.FOLDER / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            user.say("Waiting for the clearing that runs in the background.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if metadata := pending(device):
            job = Clearing(metadata, mapping, folder, user)
            try:
                job.drop_blank(device)
                job.overwrite()
            finally:
                user.end_progress()
            _record_end(device, metadata)
            job.progress.path.unlink()
    user.say(f"The free space of {device} is cleared.")
    return True


class Clearing:
    def __init__(self, metadata: Json, mapping: Device, folder: Path, user: User) -> None:
        self.progress = Progress.load(metadata, free_space.FOLDER)
        self._mapping, self._folder, self._user = mapping, folder, user
        self._offset = int(metadata["segments"]["0"]["offset"])
        self._size, self._saved = free_space.skipped(metadata).size, time.monotonic()
        self._cleared: list[range] = []

    def drop_blank(self, device: Device) -> None:
        """Reading is faster than writing, and wears nothing."""
        unread = self.progress.left - Extents([range(self.progress.scanned)])
        if unread and not self.progress.scanned:  # it works only if the volume allows discards
            programs.run("fstrim", self._folder, good=programs.ANY_STATUS)
        with Disk(device.path) as disk:
            disk.flush()  # a discard must not be undone by a power cut
            for piece in unread.pieces(MIB):
                with suppress(Failure):  # writing may cure a bad sector
                    content = disk.read(self._offset + piece.start, len(piece))
                    self._cleared += [piece] * any(blank.startswith(content) for blank in BLANKS)
                if self._is_time_to_save():
                    self._save(scanned=piece.stop)
        self._save(scanned=self._mapping.size)

    def overwrite(self) -> None:
        """Blocks pass between free space and other programs' reservations, so both get rounds."""
        with Disk(self._mapping.path) as inside:
            end = ext4.size_of(inside.read(0, reencryption.ALIGNMENT)) or 0
        if self.progress.left.next_run(end):
            raise Failure(
                f"the file system on {self._folder} has shrunk, and old content lies beyond its "
                "end: grow it again, or run mystrium convert --rekey --whole"
            )
        for _ in range(MAX_PASSES):
            while (wanted := self._free()) and (holding := holdings.of_some(self._folder, wanted)):
                with closing(holding):
                    self._fill(holding)
            found = list(reserved.within(self._folder, self.progress.left))
            refusals = list(filter(None, map(self._exchange, found)))
            if len(refusals) == len(found) and not self._free():
                if refusals:
                    raise Failure("\n".join(refusals))
                return
        raise Failure(f"some of the free space of {self._folder} is out of reach: try again later")

    def _exchange(self, path: Path) -> str | None:
        return reserved.exchange(path, self._folder, self.progress.left, self._fill)

    def _free(self) -> Extents:
        """What is left and free. The bitmaps are read through the cache that ext4 keeps them in."""
        return self.progress.left & ext4.free_space(self._mapping.path)

    def _fill(self, holding: Holding) -> None:
        for piece, position in holding.pieces(self.progress.left, MIB):
            written = os.pwrite(holding.descriptor, holdings.ZEROS[: len(piece)], position)
            self._cleared.append(piece[:written])
            if self._is_time_to_save():
                os.fsync(holding.descriptor)
                self._save()
        os.fsync(holding.descriptor)
        self._save()

    def _is_time_to_save(self) -> bool:
        return time.monotonic() - self._saved > SAVE_SECONDS

    def _save(self, scanned: int = 0) -> None:
        self.progress.left -= Extents(self._cleared)
        self.progress.scanned = max(self.progress.scanned, scanned)
        self.progress.save()
        self._cleared, self._saved = [], time.monotonic()
        self._user.progress(self._size - self.progress.left.size, self._size)


def _record_end(device: Device, before: Json) -> None:
    os.sync()  # what others have written over old content must be on the disk too
    with claim.for_writing(device, is_open=True) as disk:
        header = headers.load(disk)
        if md.key_id(header.metadata) != md.key_id(before) or reencryption.token(header.metadata):
            raise Failure(f"{device} has been converted again meanwhile, so this starts anew")
        free_space.set_skipped(header.metadata, Extents())
        header.commit(header.metadata)
