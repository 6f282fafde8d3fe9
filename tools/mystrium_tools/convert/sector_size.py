# SPDX-License-Identifier: GPL-2.0-or-later
"""Choosing the volume's sector size.

A power cut can tear a write into the device's physical sectors. In a larger sector of a wide-block
cipher, that garbles every byte, also those that were synced long before.
"""

from ..base.errors import Failure
from ..host import block
from ..luks.disk import SECTOR
from . import content, ext4
from .volume_state import PLAIN, VolumeState

LARGE = 4096
# Their block size is the smallest write that they make.
FILE_SYSTEMS = (*ext4.TYPES, "btrfs", "f2fs", "xfs")


def choose(current: VolumeState, wanted: int | None, passphrases: dict[int, bytes]) -> int:
    """Without a passphrase, a closed volume's content is left for the real run to check."""
    if wanted is None:
        if current.kind != PLAIN:
            return current.sector_size
        is_large = current.device.queue_limit("physical_block_size") >= LARGE
        return LARGE if is_large and not _obstacle(current, LARGE, passphrases) else SECTOR
    if wanted != current.sector_size and (why := _obstacle(current, wanted, passphrases)):
        raise Failure(f"{current.device} cannot use {wanted}-byte sectors: {why}")
    return wanted


def _obstacle(current: VolumeState, size: int, passphrases: dict[int, bytes]) -> str | None:
    if current.data_size % size:
        return f"its size is no multiple of {size}"
    with content.plaintext(current, passphrases) as inside:
        if not inside:
            return None
        tags = block.probe(inside)
    if "PTTYPE" in tags:
        return f"it holds a partition table, which counts in {current.sector_size}-byte sectors"
    if size < current.sector_size:
        return None
    if (kind := tags.get("TYPE")) not in FILE_SYSTEMS:
        return f"it holds {kind or 'nothing known'}, which may make smaller writes"
    if (block_size := int(tags.get("BLOCK_SIZE", SECTOR))) < size:
        return f"its {kind} has {block_size}-byte blocks"
    return None
