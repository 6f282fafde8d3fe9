# SPDX-License-Identifier: GPL-2.0-only
"""Taking one step after the other, until all the data of a header in reencryption has moved."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from ..base.errors import Refusal
from ..luks import conversion, reencryption
from ..luks.conversion import Recrypt
from ..luks.header import Header
from ..luks.metadata import Extent
from ..luks.reencryption import ALIGNMENT, Keys, Reencryption
from . import dm_crypt, ext4, online
from .online import OpenVolume

GoOn = Callable[[int, int], bool]  # is asked between steps, with the bytes done and all the bytes


def run(header: Header, keys: Keys, volume: OpenVolume | None, go_on: GoOn) -> bool:
    """Has all the data moved?"""
    job = Reencryption(header.metadata, header.disk.size)
    job.verify(keys)
    with _recrypter(job, keys) as recrypt:
        while job.hotzone or go_on(job.done, job.size):
            step = job.next_step(online.MAX_STEP if volume else reencryption.MAX_STEP)
            with volume.suspended(step, bool(job.hotzone)) if volume else nullcontext():
                conversion.move(header, job, step, recrypt)
            if not reencryption.is_recorded(header.metadata):
                go_on(job.size, job.size)
                return True
            job = Reencryption(header.metadata, header.disk.size)
    return False


@contextmanager
def _recrypter(job: Reencryption, keys: Keys) -> Iterator[Recrypt]:
    with ExitStack() as stack:
        old, new = (
            digest and stack.enter_context(dm_crypt.sector_cipher(segment, keys[digest], job.size))
            for segment, digest in (job.old, job.new)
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
        raise Refusal(
            f"the file system in {header.disk.path} was not unmounted, so its size is in doubt: "
            "mount it once, unmount it, and run this again"
        )
    return size is not None and offset + size <= tail[0]
