# SPDX-License-Identifier: GPL-2.0-or-later
"""Opening a device's keyslots, with libcryptsetup, without letting that write to the device."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from . import header as headers
from .disk import Disk
from .header import Header
from .library import Volume, key_buffer
from .reencryption import Keys


@contextmanager
def volume(disk: Disk) -> Iterator[Volume]:
    with ExitStack() as stack:
        if not headers.is_luks1(disk):  # which libcryptsetup never repairs unasked
            disk = stack.enter_context(headers.load(disk).draft())
        yield stack.enter_context(Volume(disk.path)).load()


@contextmanager
def unlocked(header: Header, digests: Iterable[str], passphrase: bytes) -> Iterator[Keys | None]:
    """The keys of all these digests, or None if the passphrase does not give them all."""
    keys: Keys = {}
    with ExitStack() as stack:
        with header.draft() as draft, Volume(draft.path).load() as library:
            for digest in digests:
                slots = sorted(map(int, header.metadata["digests"][digest]["keyslots"]))
                keys[digest] = key = stack.enter_context(key_buffer(library.key_size(slots[0])))
                if not any(library.read_key(key, slot, passphrase) for slot in slots):
                    keys.clear()
                    break
        yield keys or None
