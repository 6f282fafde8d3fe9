# SPDX-License-Identifier: GPL-2.0-only
"""Choosing the volume's sector size.

A power cut can tear a write into the device's physical sectors. In a larger sector of a wide-block
cipher, that garbles every byte, also those that were synced long before.
"""

from ..base.errors import Refusal
from ..luks import keyslots, library
from ..luks.disk import SECTOR, Disk
from ..system import block
from . import devices, dm_crypt, ext4
from .subject import PLAIN, Subject

LARGE = 4096
# Their block size is the smallest write that they make.
FILE_SYSTEMS = (*ext4.TYPES, "btrfs", "f2fs", "xfs")


def choose(subject: Subject, wanted: int | None, passphrases: dict[int, bytes]) -> int:
    """Without a passphrase, a closed volume's content is left for the real run to check."""
    if wanted is None:
        if subject.kind != PLAIN:
            return subject.sector_size
        is_large = devices.queue_limit(subject.device, "physical_block_size") >= LARGE
        return LARGE if is_large and not _obstacle(subject, LARGE, passphrases) else SECTOR
    if wanted != subject.sector_size and (why := _obstacle(subject, wanted, passphrases)):
        raise Refusal(f"{subject.device.path} cannot use {wanted}-byte sectors: {why}")
    return wanted


def _obstacle(subject: Subject, size: int, passphrases: dict[int, bytes]) -> str | None:
    if subject.data_size % size:
        return f"its size is no multiple of {size}"
    if (content := _content(subject, passphrases)) is None:
        return None
    if "PTTYPE" in content:
        return f"it holds a partition table, which counts in {subject.sector_size}-byte sectors"
    if size < subject.sector_size:
        return None
    if (kind := content.get("TYPE")) not in FILE_SYSTEMS:
        return f"it holds {kind or 'nothing known'}, which may make smaller writes"
    if (block_size := int(content.get("BLOCK_SIZE", SECTOR))) < size:
        return f"its {kind} has {block_size}-byte blocks"
    return None


def _content(subject: Subject, passphrases: dict[int, bytes]) -> dict[str, str] | None:
    if subject.kind == PLAIN or subject.top:
        return block.probe((subject.top or subject.device).path)
    if not passphrases:
        return None
    path, offset = subject.device.path, subject.device.size - subject.data_size
    segment = dm_crypt.whole_segment(subject.spelling, offset, subject.sector_size)
    with library.key_buffer(subject.key_size) as key:
        with Disk(path) as disk, keyslots.volume(disk) as volume:
            volume.read_key(key, *min(passphrases.items()))
        with dm_crypt.opened(path, segment, key, subject.data_size, "-r") as inside:
            return block.probe(inside.path)
