# SPDX-License-Identifier: GPL-2.0-or-later
"""The one reader of what a LUKS header says, for the check, the status and the converter."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..base.errors import Failure
from ..ciphers import NONE
from . import header as headers
from . import keyslots, reencryption
from . import metadata as md
from .disk import SECTOR, Disk
from .metadata import Json

PLAINTEXT = NONE.spec


@dataclass
class HeaderInfo:
    cipher_spec: str  # that the data has or, during a conversion, is getting
    data_offset: int
    slots: list[int]
    key_size: int
    sector_size: int = SECTOR
    integrity: str | None = None  # the algorithm of its tags
    old_cipher_spec: str | None = None  # while data moves
    percent: int | None = None  # of the data that has moved, if that can be told
    is_unfinished: bool = False
    metadata: Json = field(default_factory=dict)  # empty for LUKS1

    @property
    def tokens(self) -> list[Json]:
        return list(self.metadata.get("tokens", {}).values())

    @property
    def algorithms(self) -> list[str]:
        """All that opening the volume takes: the data's first, then those of tags and keyslots."""
        slots = self.metadata.get("keyslots", {}).values()
        of_slots = (slot["area"].get("encryption") for slot in slots)
        names = self.cipher_spec, self.old_cipher_spec, self.integrity, *of_slots
        return [name for name in dict.fromkeys(names) if name and name != PLAINTEXT]


def read(path: Path) -> HeaderInfo:
    """libcryptsetup validates the header. Raises Failure if there is no sound one."""
    with Disk(path) as disk, keyslots.volume(disk) as volume:
        slots = volume.slots()
        key_size = volume.key_size(slots[0]) if slots else 0
        info = HeaderInfo(volume.cipher_spec(), volume.data_offset(), slots, key_size)
        if not headers.is_luks1(disk):
            _add_luks2(info, headers.load(disk).metadata, disk.size)
    return info


def _add_luks2(info: HeaderInfo, metadata: Json, device_size: int) -> None:
    segments = metadata["segments"]
    segment = segments[md.flagged(metadata, "backup-final") or "0"]
    info.metadata, info.cipher_spec = metadata, segment.get("encryption", PLAINTEXT)
    info.sector_size = segment.get("sector_size", SECTOR)
    info.integrity = segment.get("integrity", {}).get("type")
    info.is_unfinished = bool(reencryption.is_recorded(metadata) or reencryption.token(metadata))
    if previous := md.flagged(metadata, "backup-previous"):
        info.old_cipher_spec = segments[previous].get("encryption", PLAINTEXT)
        if reencryption.is_decrypting(metadata):
            info.cipher_spec, info.old_cipher_spec = info.old_cipher_spec, info.cipher_spec
        with suppress(Failure):  # cryptsetup has other kinds of reencryption
            progress = reencryption.progress(metadata, device_size)
            info.percent = 100 * progress.done // progress.size
