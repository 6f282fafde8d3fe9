# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking one step after the other, until all the data of a header in reencryption has moved."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from ..base.errors import Failure
from ..luks import reencryption, states
from ..luks.header import Header
from ..luks.metadata import Extent
from ..luks.reencryption import ALIGNMENT, Keys, Reencryption
from ..luks.states import Recrypt
from . import dm_crypt, ext4, online
from .online import OpenVolume

GoOn = Callable[[int, int], bool]  # is asked between steps, with the bytes done and all the bytes


def run(header: Header, keys: Keys, volume: OpenVolume | None, go_on: GoOn) -> bool:
    """Has all the data moved?"""
    progress = Reencryption(header.metadata, header.disk.size)
    progress.verify(keys)
    with _recrypter(progress, keys) as recrypt:
        while progress.hotzone or go_on(progress.done, progress.size):
            step = progress.next_step(online.MAX_STEP if volume else reencryption.MAX_STEP)
            with volume.suspended(step, bool(progress.hotzone)) if volume else nullcontext():
                states.move(header, progress, step, recrypt)
            if not reencryption.is_recorded(header.metadata):
                go_on(progress.size, progress.size)
                return True
            progress = Reencryption(header.metadata, header.disk.size)
    return False


@contextmanager
def _recrypter(progress: Reencryption, keys: Keys) -> Iterator[Recrypt]:
    with ExitStack() as stack:
        old, new = (
            digest
            and stack.enter_context(dm_crypt.sector_cipher(segment, keys[digest], progress.size))
            for segment, digest in (progress.old, progress.new)
        )
        assert new
        yield lambda at, content: new.encrypt(at, old.decrypt(at, content) if old else content)


def is_tail_free(header: Header, keys: Keys, tail: Extent) -> bool:
    """Since an earlier run's last step the volume has opened at its full size, tail and all."""
    segment, (key,) = header.metadata["segments"]["0"], keys.values()
    offset = int(segment["offset"])
    with dm_crypt.sector_cipher(segment, key, ALIGNMENT) as cipher:
        head = cipher.decrypt(0, header.disk.read(offset, ALIGNMENT))
    size = ext4.size_of(head)
    if size is not None and ext4.needs_recovery(head):  # its journal may hold a larger size
        raise Failure(
            f"the file system in {header.disk} was not unmounted, so its size is in doubt: "
            "mount it once, unmount it, and run this again"
        )
    return size is not None and offset + size <= tail[0]
