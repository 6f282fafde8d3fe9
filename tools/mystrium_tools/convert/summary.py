# SPDX-License-Identifier: GPL-2.0-or-later
"""The plan of a conversion, in words."""

import time
from collections.abc import Iterator
from contextlib import suppress

from ..base import MIB
from ..base.errors import Failure
from ..base.extents import Extents
from ..ciphers import NONE
from ..luks import states
from ..luks.disk import Disk, DiskError
from ..luks.draft import TargetFormat
from . import content, ext4, passphrases
from .conversion import Conversion
from .volume_state import PLAIN, VolumeState

SAMPLES, SAMPLE_SIZE, MAX_SECONDS = 8, 4 * MIB, 1
WRITE_COST = 2  # in reads. Nothing may be written before the user agrees, so this is a guess.


def describe(
    conversion: Conversion, current: VolumeState, target: TargetFormat, is_root: bool = False
) -> Iterator[str]:
    where = f"{current.device} ({current.device.size // MIB} MiB)"
    if target.cipher is NONE:
        yield f"- DECRYPT the volume on {where} in place. Anyone with the disk can then read it."
        yield f"- Have its file system end {2 * current.data_offset // MIB} MiB before the device."
    else:
        yield from _format(current, target, where)
        yield from _keyslots(conversion, current, target)
        yield f"- Keep a backup of the new header in {conversion.backups.folder}."
    yield from _durations(conversion, current, target, is_root)


def _format(current: VolumeState, target: TargetFormat, where: str) -> Iterator[str]:
    if current.kind == PLAIN:
        yield f"- Shrink the {current.cipher_spec} on {where} by {states.ROOM // MIB} MiB."
        yield f"- Encrypt it in place, as LUKS2 with {target.cipher.spec}."
    else:
        yield f"- Reencrypt the {current.kind} volume on {where} in place, with a new key,"
        yield f"  from {current.cipher_spec} to {target.cipher.spec}. Its UUID stays."
    if current.kind == "LUKS1":
        yield "- Make it LUKS2. GRUB cannot unlock that."
        yield from ["- Turn clevis's bindings into LUKS2 tokens."] if current.tokens else ()
    yield f"- Use sectors of {target.sector_size} bytes."
    if target.sector_size > (physical := current.device.queue_limit("physical_block_size")):
        yield f"  The device writes only {physical} whole, so a later power cut can garble one."


def _keyslots(conversion: Conversion, current: VolumeState, target: TargetFormat) -> Iterator[str]:
    yield f"- Protect the keyslots with aes-xts and Argon2id, in up to {target.cost.memory} KiB."
    for name, key in conversion.key_files.items() if current.kind == PLAIN else ():
        if extra := passphrases.invisible_bytes(key):
            yield f"- Take all of {name} as a key, {extra} too. That cannot be typed."
    for slot in (slot for slot in current.slots if slot not in target.passphrases):
        owners = (token["type"] for token in current.tokens if str(slot) in token["keyslots"])
        name = f"keyslot {slot}" + "".join(f", of a {owner} token" for owner in owners)
        if target.passphrases:
            yield f"- DESTROY {name}. Its passphrase will open the volume no more."
        else:
            yield f"- Ask for the passphrase of {name}, and without it DESTROY that keyslot."


def _durations(
    conversion: Conversion, current: VolumeState, target: TargetFormat, is_root: bool
) -> Iterator[str]:
    free, speed = 0, _read_speed(current)
    may_skip = not conversion.moves_all and (is_root or not current.top)

    def duration(size: int, writes: int) -> str:
        minutes = round(size * (1 + WRITE_COST * writes) / speed / 60) if speed else None
        if minutes is None or minutes < 2:
            return "a minute or less" if speed else "an unknown time"
        return f"about {minutes} minutes" if minutes < 120 else f"about {minutes / 60:.1f} hours"

    with content.plaintext(current, target.passphrases if may_skip else {}) as inside:
        if inside and may_skip:
            with suppress(Failure):  # then all of it is moved
                free = Extents(ext4.free_runs(inside).within(range(current.data_size))).size
    size, has_journal = (
        current.data_size - free,
        current.kind != PLAIN and target.cipher is not NONE,
    )
    what = f"the {size // MIB} MiB that are in use" if free else f"all {size // MIB} MiB"
    yield f"- Move {what}, in {duration(size, 1 + has_journal)}."
    if may_skip and not inside:
        yield "  If it holds an ext4, its free space is left for later."
    elif current.top and not (is_root or conversion.moves_all):
        yield "  If it is closed first, the free space of an ext4 is left for later."
    if free and target.cipher is not NONE:
        old = "plaintext" if current.kind == PLAIN else "ciphertext"
        yield f"- Clear old {old} from the other {free // MIB} MiB, in the background once it is"
        yield f"  mounted: {duration(free, 1)}, or less where the disk is blank."
    if speed:
        yield f"  The disk reads {speed / MIB:.0f} MiB/s, and is taken to write half as fast."


def _read_speed(current: VolumeState) -> float | None:
    """In bytes a second. None if the disk fails."""
    with suppress(DiskError), Disk(current.device.path) as disk:
        began, done, stride = time.monotonic(), 0, max(disk.size // SAMPLES // MIB * MIB, MIB)
        for offset in range(0, disk.size, stride)[:SAMPLES]:
            done += len(disk.read(offset, min(SAMPLE_SIZE, disk.size - offset)))
            if time.monotonic() - began > MAX_SECONDS:
                break
        return done / (time.monotonic() - began)
    return None
