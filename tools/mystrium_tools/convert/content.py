# SPDX-License-Identifier: GPL-2.0-or-later
"""Looking at what a device holds, inside its volume if it has one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..luks import keyslots, library
from ..luks.disk import Disk
from . import dm_crypt
from .volume_state import PLAIN, VolumeState


@contextmanager
def plaintext(current: VolumeState, passphrases: dict[int, bytes]) -> Iterator[Path | None]:
    """None for a closed volume without a passphrase. The volume is not halfway."""
    if current.kind == PLAIN or current.top:
        yield (current.top or current.device).path
    elif not passphrases:
        yield None
    else:
        path, offset = current.device.path, current.data_offset
        segment = dm_crypt.whole_segment(current.cipher_spec, offset, current.sector_size)
        with library.key_buffer(current.key_size) as key:
            with Disk(path) as disk, keyslots.volume(disk) as volume:
                volume.read_key(key, *min(passphrases.items()))
            with dm_crypt.opened(path, segment, key, current.data_size, "-r") as inside:
                yield inside.path
