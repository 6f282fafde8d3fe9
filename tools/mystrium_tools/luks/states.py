# SPDX-License-Identifier: GPL-2.0-or-later
"""The states of a conversion, and every write that leads from one to the next.

The device alone tells its state, so running again after any failure is the whole recovery.
Each | is a flush that must succeed before anything else is written. A "commit" is the header's
first copy | its second copy, and takes effect with the first.

State    Where the data is           Function   Writes                                     Next
-------  --------------------------  ---------  -----------------------------------------  -------
PLAIN    a sound ext4                shrink     free blocks, redo log | stamp |            STAMPED
                                     encrypt    first 8 MiB to the tail, redo log |
                                                stamp | first copy and keyslots |          STAMPED
                                                over the stamp | second copy |             MOVING
STAMPED  the device under its redo   unstamp    all but the stamp | over the stamp |       PLAIN
         log; or as it was in LUKS1             the same from the header's backup          MOVING
LUKS1    under the old key           from_luks1 (backup |) stamp |, then unstamp           MOVING
LUKS2    under the only key          from_luks2 new keyslots, in free areas | commit |     MOVING
MOVING   where the segments say      move       encrypting: into the gap | commit |        MOVING
                                                else: journal | commit |                   HOTZONE
HOTZONE  likewise, but the hotzone   move       the hotzone | commit |                     MOVING
         is in the journal
         (the last step's commit drops the old keyslots, and leads to WIPING instead)
MOVING   none has moved yet          cancel     commit, without the new key |              WIPING
WIPING   under the only key          wipe       zeros on old keyslots, journal and tail |
                                                commit |                                   LUKS2
MOVING   next comes free space       move       commit |                                   MOVING

A decryption has these besides. "Cover" is zeros on the second copy's magic | stamp |.

LUKS2    under the only key          shrink_in  free blocks, redo log | cover              STAMPED
                                     decrypt    commit |                                   MOVING
MOVING   all of it is plaintext      unwrap     redo log | cover                           STAMPED

No write lands where the state before it has data, and no state changes but by one sector, or by a
header copy with a checksum. Stock cryptsetup opens every state but PLAIN and STAMPED.
"""

import hashlib
import itertools
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from ..base import MIB
from . import free_space, redo_log, reencryption
from . import header as headers
from . import metadata as md
from . import stamp as stamps
from .disk import SECTOR, Disk, Writes, without_sector
from .header import Header
from .metadata import Json
from .redo_log import Entry
from .reencryption import Reencryption, Step
from .stamp import Stamp

NEW_HEADER_SIZE = 8 * MIB
ROOM = 2 * NEW_HEADER_SIZE  # what an ext4 gives up: the header, and as much for the moved segment

Recrypt = Callable[[int, bytes], bytes]  # from a position and its old content to the new


class State(Enum):
    PLAIN = auto()
    STAMPED = auto()
    LUKS1 = auto()
    LUKS2 = auto()
    MOVING = auto()
    HOTZONE = auto()
    WIPING = auto()


def state_of(header: Header) -> State:
    if not reencryption.is_recorded(header.metadata):
        return State.WIPING if reencryption.token(header.metadata) else State.LUKS2
    is_hot = Reencryption(header.metadata, header.disk.size).hotzone
    return State.HOTZONE if is_hot else State.MOVING


def shrink(
    disk: Disk, changes: Writes, is_free: Callable[[int], bool], spare: Iterator[int]
) -> None:
    """Apply changed blocks as one. The spare blocks are free both before and after."""
    stamp = _log(disk, changes, is_free, spare)
    _stamp(disk, stamp)
    _replay(disk, stamp, redo_log.from_device(disk, stamp))


def shrink_in(
    header: Header, changes: Writes, is_free: Callable[[int], bool], spare: Iterator[int]
) -> None:
    """The same for the file system in a volume. The changes are ciphertext, at device offsets."""
    header.repair()
    under_stamp = stamps.EXT4_SECTOR, header.disk.read(stamps.EXT4_SECTOR, SECTOR)
    stamp = _log(header.disk, itertools.chain([under_stamp], changes), is_free, spare)
    _cover(header, replace(stamp, kind="volume"))


def decrypt(header: Header, metadata: Json) -> None:
    """The file system ends a header's length before the volume."""
    header.repair()
    header.commit(metadata)


def unwrap(header: Header, progress: Reencryption) -> None:
    """Put the moved segment in the header's place. Each keyslot is overwritten with that."""
    assert progress.moved
    tail, length = progress.moved
    header.repair()
    gap = iter([tail - redo_log.INDEX_SIZE])
    _cover(header, redo_log.write_index(header.disk, [Entry(0, tail, length)], gap))


def encrypt(disk: Disk, new_header: bytes) -> None:
    """The file system ends ROOM before the device. Until the stamp goes, unstamp() undoes this."""
    tail = disk.size - NEW_HEADER_SIZE
    disk.write(tail, disk.read(0, NEW_HEADER_SIZE))
    gap = iter([tail - redo_log.INDEX_SIZE])
    stamp = redo_log.write_index(disk, [Entry(0, tail, NEW_HEADER_SIZE)], gap)
    _stamp(disk, stamp)
    _install(disk, stamp, new_header)


def from_luks1(disk: Disk, backup: Path) -> None:
    """The backup is of the new header, and is flushed. It overwrites the LUKS1 keyslots."""
    new_header = backup.read_bytes()
    stamp = Stamp(
        stamps.LUKS1_SECTOR, "header", backup.name, hashlib.sha256(new_header).hexdigest()
    )
    _stamp(disk, stamp)
    _install(disk, stamp, new_header)


def from_luks2(header: Header, draft: Header) -> None:
    """Also for a draft that only has one keyslot more."""
    added = md.key_areas(draft.metadata) - md.key_areas(header.metadata)
    header.repair()
    header.commit(draft.metadata, [(area[0], draft.disk.read(*area)) for area in sorted(added)])


def unstamp(disk: Disk, stamp: Stamp, backups: Path) -> None:
    if stamp.kind in ("log", "volume"):
        _replay(disk, stamp, redo_log.from_device(disk, stamp))
    elif stamp.kind == "header":
        _install(disk, stamp, redo_log.named_file(disk, stamp, backups).read_bytes())
    else:
        _replay(disk, stamp, redo_log.from_version_1(redo_log.named_file(disk, stamp, backups)))


def move(header: Header, progress: Reencryption, step: Step, recrypt: Recrypt) -> None:
    disk, journal = header.disk, progress.journal[0]
    if step.is_skipped:
        return header.commit(progress.after(step))
    old = disk.read(journal if progress.hotzone else step.source, step.length)
    new = recrypt(step.position, old)
    header.repair()
    is_protected = bool(progress.moved or progress.hotzone)
    if progress.hotzone and not progress.is_journal_flushed():
        in_place = disk.read(step.source, step.length)
        sectors = (slice(start, start + SECTOR) for start in range(0, step.length, SECTOR))
        # If no sector is converted yet, the hotzone is whole, and the journal may be stale.
        if not any(in_place[sector] == new[sector] for sector in sectors):
            old, new, is_protected = in_place, recrypt(step.position, in_place), False
    if not is_protected:
        disk.store([(journal, old)])
        header.commit(progress.during(step))
    disk.store([(step.target, new)])
    return header.commit(progress.after(step))


def cancel(header: Header, progress: Reencryption) -> None:
    header.commit(progress.cancelled())


def wipe(header: Header, is_tail_free: bool) -> None:
    """The tail is part of the volume by now, so a file system may have grown into it."""
    metadata = deepcopy(header.metadata)
    token, extents = reencryption.ensure_token(metadata), list(md.free_areas(metadata))
    if is_tail_free and (tail := reencryption.tail(metadata)):
        extents.append(tail)
    for number in metadata["keyslots"].keys() & token.get("ignored", ()):
        metadata["keyslots"][number]["priority"] = md.PRIORITY_IGNORE
    md.remove_tokens(metadata, [token])
    if not token.get("cancelled"):  # what an earlier conversion skipped, this one moved or skipped
        free_space.set_skipped(metadata, reencryption.skipped(header.metadata))
    header.repair()
    header.commit(metadata, [(offset, bytes(length)) for offset, length in extents])


def _log(
    disk: Disk, changes: Writes, is_free: Callable[[int], bool], spare: Iterator[int]
) -> Stamp:
    entries: list[Entry] = []
    for offset, block in changes:
        disk.write(source := offset if is_free(offset) else next(spare), block)
        if source != offset:
            entries.append(Entry(offset, source, len(block)))
    return redo_log.write_index(disk, entries, spare)


def _cover(header: Header, stamp: Stamp) -> None:
    """From a sound second copy, cryptsetup would restore the first over the stamp."""
    disk = header.disk
    disk.write(md.copy_size(header.metadata), bytes(SECTOR))
    _stamp(disk, stamp)
    _replay(disk, stamp, redo_log.from_device(disk, stamp))


def _stamp(disk: Disk, stamp: Stamp) -> None:
    disk.flush()
    disk.store([(stamp.offset, stamp.sector())])


def _replay(disk: Disk, stamp: Stamp, writes: Writes) -> None:
    last = []
    for offset, content in writes:
        if stamp.kind == "redo":  # version 1 ends with both header copies, which must come last
            disk.flush()
        if 0 <= (start := stamp.offset - offset) < len(content):
            last = [(stamp.offset, content[start : start + SECTOR])]
        for part in without_sector(offset, content, stamp.offset):
            disk.update(*part)
    disk.flush()
    disk.store(last)


def _install(disk: Disk, stamp: Stamp, new_header: bytes) -> None:
    """The second copy comes last: from that, cryptsetup would restore the first over the stamp."""
    size = int.from_bytes(new_header[headers.SIZE])
    first = new_header[:size] + bytes(size)
    _replay(disk, stamp, itertools.chain([(0, first), (2 * size, new_header[2 * size :])]))
    disk.store([(size, new_header[size : 2 * size])])
