# SPDX-License-Identifier: GPL-2.0-or-later
"""The start of a decryption. The data moves down by the header's length, and its first segment
waits at the end of the volume meanwhile, so the file system must give that room."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..base import MIB
from ..base.errors import Failure
from ..ciphers import Cipher
from ..host import block
from ..luks import states
from ..luks.disk import Disk, Writes
from ..luks.header import Header
from ..luks.reencryption import ALIGNMENT, MAX_STEP, Keys
from . import dm_crypt, ext4
from .volume_state import VolumeState

BY_COPYING = "copy its files to a plain file system instead"


def check(current: VolumeState, inside: Path | None) -> None:
    device, shift = current.device, current.data_offset
    if current.kind == "LUKS1":
        raise Failure(f"{device} is LUKS1: first make it LUKS2, by converting it with --rekey")
    if shift > MAX_STEP or shift % ALIGNMENT or current.data_size < 2 * shift:
        raise Failure(
            f"the header of {device} takes over {MAX_STEP // MIB} MiB or a third of the device, "
            f"or ends within a page: {BY_COPYING}"
        )
    if inside:
        tags = block.probe(inside)
        if tags.get("TYPE") not in ext4.TYPES or "PTTYPE" in tags:
            raise Failure(
                f"{device} holds {tags.get('TYPE', 'no file system')}, and only ext4 can be "
                f"decrypted in place: {BY_COPYING}"
            )
        ext4.check_room(inside, current.data_size - shift, str(device))


def shrink(header: Header, keys: Keys, current: VolumeState) -> None:
    """The header is out of date afterwards."""
    disk, shift, (key,) = header.disk, current.data_offset, keys.values()
    segment = header.metadata["segments"]["0"]
    with (
        dm_crypt.opened(disk.path, segment, key, current.data_size, "-r") as view,
        dm_crypt.sector_cipher(segment, key, current.data_size) as cipher,
        Disk(view.path, name=str(disk)) as inside,
    ):

        def apply(changes: Writes, is_free: Callable[[int], bool], spare: Iterator[int]) -> None:
            states.shrink_in(
                header,
                ((shift + offset, cipher.encrypt(offset, new)) for offset, new in changes),
                lambda offset: is_free(offset - shift),
                (shift + offset for offset in spare),
            )

        check(current, view.path)
        for_snapshot = Cipher("", current.cipher_spec, current.key_size)
        fsck = f"open {disk} with cryptsetup, run sudo e2fsck -f /dev/mapper/NAME, close it"
        ext4.shrink(inside, current.data_size - shift, for_snapshot, apply, fsck)
