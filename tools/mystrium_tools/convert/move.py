# SPDX-License-Identifier: GPL-2.0-only
"""Taking one step after the other, until all the data of a header in reencryption has moved."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from ..luks import conversion, reencryption
from ..luks.conversion import Recrypt
from ..luks.header import Header
from ..luks.reencryption import ALIGNMENT, Keys, Reencryption
from . import dm_crypt, ext4, online
from .online import OpenVolume

GoOn = Callable[[int, int], bool]  # is asked between steps, with the bytes done and all the bytes


def run(header: Header, keys: Keys, volume: OpenVolume | None, go_on: GoOn) -> bool:
    """Has all the data moved?"""
    job = Reencryption(header.metadata, header.disk.size)
    if job.done >= job.size:  # libcryptsetup was cut short after its last step
        header.commit(job.ended(is_tail_free=bool(job.moved) and _is_tail_free(header, job, keys)))
        return True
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


def _is_tail_free(header: Header, job: Reencryption, keys: Keys) -> bool:
    """The volume has opened at its full size since, so its file system may have grown."""
    segment, digest = job.new
    with dm_crypt.sector_cipher(segment, keys[digest or ""], job.size) as cipher:
        size = ext4.size_of(cipher.decrypt(0, header.disk.read(job.data_offset, ALIGNMENT)))
    return size is not None and size <= job.size
