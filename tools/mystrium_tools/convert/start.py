# SPDX-License-Identifier: GPL-2.0-only
"""From a volume or a file system to a LUKS2 header that is in reencryption, in one step."""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import files
from ..system.block import Device
from . import KEYSLOT_CIPHER, MIB, Cipher, Refusal, devices, ext4, header, library, redo
from .backups import Backups
from .library import ANY_SLOT, Argon2, ParamsLuks2, ParamsReencrypt, Volume

NEW_HEADER_SIZE = 8 * MIB
ROOM = 2 * NEW_HEADER_SIZE  # libcryptsetup parks the data that the header displaces


@dataclass(frozen=True)
class Goal:
    cipher: Cipher
    sector_size: int
    cost: Argon2
    passphrases: dict[int, bytes]  # by keyslot


def encrypt(device: Device, goal: Goal, backups: Backups, identity: str | None) -> None:
    size = (device.size - ROOM) // ext4.CHUNK * ext4.CHUNK
    with ext4.snapshot(device) as snapshot, devices.memory_file(NEW_HEADER_SIZE) as draft:
        ext4.shrink(data := snapshot.device.path, size)
        with Volume(draft, data) as volume:
            identity, spelling = identity or str(uuid.uuid4()), KEYSLOT_CIPHER.spelling
            layout = NEW_HEADER_SIZE, goal.sector_size
            volume.format(spelling, goal.cipher.key_size, identity, *layout, goal.cost)
            for slot, passphrase in goal.passphrases.items():
                volume.add_slot(slot, None, passphrase, goal.cost)
        parameters = ParamsReencrypt(library.MODE_ENCRYPT, library.DIRECTION_BACKWARD, b"datashift")
        parameters.data_shift, parameters.flags = NEW_HEADER_SIZE // 512, library.MOVE_FIRST_SEGMENT
        _initialize(draft, data, goal, parameters, ANY_SLOT)
        files.sync(data)
        _commit_with_new_header(device, redo.EXT4_SIGNATURE, draft, backups, snapshot.changes())


def from_luks1(device: Device, goal: Goal, backups: Backups) -> None:
    """cryptsetup's own conversion moves the keyslots in place, and refuses Mystrium."""
    with devices.memory_file(device.size) as draft:
        with (
            Volume(device.path).load() as old,
            library.key_buffer(old.key_size()) as key,
            Volume(draft) as new,
        ):
            before = devices.read(device.path, 0, header.BINARY_SIZE)
            old.read_key(key, *min(goal.passphrases.items()))
            spelling = f"{old.text('cipher')}-{old.text('cipher_mode')}"
            new.format(spelling, key, old.text("uuid"), old.data_offset(), 512, goal.cost)
            for slot, passphrase in goal.passphrases.items():
                new.add_slot(slot, key, passphrase, goal.cost)
        _add_new_key(draft, goal)
        _refuse_if_changed(device, before)
        _commit_with_new_header(device, redo.LUKS1_SIGNATURE, draft, backups)


def from_luks2(device: Device, goal: Goal, backups: Backups) -> None:
    before = devices.read(device.path, 0, header.size(device.path))
    with devices.memory_file(device.size, before) as draft:
        _add_new_key(draft, goal)
        backups.save_unfinished(draft)
        _refuse_if_changed(device, before[: header.BINARY_SIZE])
        header.commit(draft, device.path)


def _commit_with_new_header(
    device: Device, signature: int, draft: Path, backups: Backups, changes: redo.Writes = ()
) -> None:
    """The metadata comes last, since cryptsetup would restore its first copy over our stamp."""
    backups.save_unfinished(draft)
    end, metadata = header.size(draft), 2 * header.copy_size(draft)
    writes = itertools.chain(
        redo.merged(change for change in changes if change[0] >= end),
        [(metadata, devices.read(draft, metadata, end - metadata))],
        [(0, devices.read(draft, 0, metadata))],
    )
    redo.commit(device.path, signature, writes, backups.path(draft, "redo"))


def _refuse_if_changed(device: Device, before: bytes) -> None:
    if devices.read(device.path, 0, len(before)) != before:
        raise Refusal("another program has changed the header meanwhile")


@contextmanager
def _editing(draft: Path) -> Iterator[header.Json]:
    metadata = header.read(draft)
    yield metadata
    header.write(draft, metadata)


def _add_new_key(draft: Path, goal: Goal) -> None:
    """Each passphrase ends in the keyslot that it had, which crypttab may name."""
    with _editing(draft) as metadata:
        moved = header.move_slots_aside(metadata, list(goal.passphrases))
    flags = library.VOLUME_KEY_NO_SEGMENT | library.VOLUME_KEY_DIGEST_REUSE
    with Volume(draft).load() as volume, library.key_buffer(goal.cipher.key_size) as key:
        key.raw = os.getrandom(len(key))
        for slot, passphrase in goal.passphrases.items():
            volume.add_slot(slot, key, passphrase, goal.cost, flags)
    with _editing(draft) as metadata:
        for slot, old in moved.items():
            header.inherit(metadata, old, slot)
    # Its checksums would take a sector that was torn in the writing for one that is done.
    parameters = ParamsReencrypt(resilience=b"journal")
    _initialize(draft, None, goal, parameters, moved[min(moved)])


def _initialize(
    draft: Path, data: Path | None, goal: Goal, parameters: ParamsReencrypt, old_slot: int
) -> None:
    """Ask for a cipher that every cryptsetup knows, and then write ours in its place."""
    slot, passphrase = min(goal.passphrases.items())
    parameters.luks2.contents = ParamsLuks2(sector_size=goal.sector_size)
    parameters.flags |= library.INITIALIZE_ONLY
    with Volume(draft, data).load() as volume:
        volume.set_cost(goal.cost)
        volume.reencrypt_init(parameters, passphrase, (old_slot, slot), KEYSLOT_CIPHER.spelling)
    with _editing(draft) as metadata:
        header.retarget(metadata, goal.cipher.spelling)
    with Volume(draft, data).load() as volume:
        volume.set_cost(goal.cost)
        repair = ParamsReencrypt(flags=library.REPAIR_NEEDED)
        volume.reencrypt_init(repair, passphrase, (old_slot, slot))
