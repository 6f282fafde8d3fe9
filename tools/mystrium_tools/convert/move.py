# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking one step after the other, until all the data of a header in reencryption has moved."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from ..base import log
from ..base.errors import Failure
from ..base.extents import Extents
from ..base.user import User
from ..luks import header as headers
from ..luks import reencryption, states
from ..luks.header import Header
from ..luks.metadata import Extent
from ..luks.reencryption import ALIGNMENT, Keys, Reencryption
from ..luks.states import Recrypt
from . import dm_crypt, ext4, online
from .online import OpenVolume

NOT_SOUND = "The file system was not unmounted, or has errors, so its free space is moved too."
MAX_LISTED = 2048  # bytes of the header, for the list of what was skipped

GoOn = Callable[[int, int], bool]  # is asked between steps, with the bytes done and all the bytes


def skippable(header: Header, keys: Keys, user: User) -> Extents:
    """The volume is closed, and has no hotzone. It may have been mounted since the last run."""
    progress = reencryption.progress(header.metadata, header.disk.size)
    try:
        headers.serialise(header.metadata, 2 * MAX_LISTED)
        with dm_crypt.halfway(header.disk.path, header.metadata, keys, progress.size) as view:
            if not (runs := ext4.free_runs(view.path)) or ext4.is_sound(view.path):
                return _listable(runs, reencryption.skipped(header.metadata))
        user.say(NOT_SOUND)
    except Failure as error:  # moving all of it is always right
        log.record_error(error)
    return Extents()


def _listable(runs: Extents, listed: Extents) -> Extents:
    """The longest ones."""
    kept = sorted(runs, key=lambda run: run.start - run.stop)
    while kept and len(Extents([*listed, *kept]).pack()) > MAX_LISTED:
        del kept[len(kept) * 7 // 8 :]
    return Extents(kept)


def run(header: Header, keys: Keys, volume: OpenVolume | None, free: Extents, go_on: GoOn) -> bool:
    """Has all the data moved? A hotzone is finished whatever go_on() says."""
    progress = reencryption.progress(header.metadata, header.disk.size)
    progress.verify(keys)
    done, size = progress.used(free)
    with _recrypter(progress, keys) as recrypt:
        while progress.done < progress.size:
            if not progress.hotzone and not go_on(done, size):
                return False
            step = progress.next_step(online.MAX_STEP if volume else reencryption.MAX_STEP, free)
            with volume.suspended(step, bool(progress.hotzone)) if volume else nullcontext():
                states.move(header, progress, step, recrypt)
            done += step.length - sum(part.stop - part.start for part in free.within(step.span))
            if not reencryption.is_recorded(header.metadata):
                break
            progress = reencryption.progress(header.metadata, header.disk.size)
    go_on(size, size)
    return True


@contextmanager
def _recrypter(progress: Reencryption, keys: Keys) -> Iterator[Recrypt]:
    with ExitStack() as stack:
        old, new = (
            digest
            and stack.enter_context(dm_crypt.sector_cipher(segment, keys[digest], progress.size))
            for segment, digest in progress.route
        )

        def recrypt(position: int, content: bytes) -> bytes:
            plaintext = old.decrypt(position, content) if old else content
            return new.encrypt(position, plaintext) if new else plaintext

        yield recrypt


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
