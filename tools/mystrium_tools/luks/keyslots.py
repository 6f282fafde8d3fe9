# SPDX-License-Identifier: GPL-2.0-or-later
"""Opening, adding and removing keyslots. libcryptsetup never gets to write to the device."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy

from ..base.errors import Failure
from . import header as headers
from . import metadata as md
from . import states
from .disk import Disk
from .header import Header
from .library import Argon2, Key, Volume, key_buffer
from .metadata import Json
from .reencryption import Keys

FOR_RANDOM_SECRET = Argon2(32, 4)  # the least there is, since nobody can guess such a secret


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


def add(header: Header, key: Key, secret: bytes, token: Json) -> int:
    """A keyslot for a random secret, and its token, in one commit. Return the keyslot's number."""
    if not (free := md.free_numbers(header.metadata, "keyslots")):
        raise Failure(f"{header.disk} has no free keyslot: remove one first")
    with header.draft() as disk:
        with Volume(disk.path).load() as library:
            library.add_slot(int(free[0]), key, secret, FOR_RANDOM_SECRET)
        draft = headers.load(disk)
        md.add(draft.metadata, "tokens", token | {"keyslots": free[:1]})
        states.from_luks2(header, draft)
    return int(free[0])


def remove(header: Header, tokens: list[Json]) -> None:
    """With their keyslots, which are wiped first: a cut leaves no key that is hidden but works."""
    metadata, slots = deepcopy(header.metadata), {n for token in tokens for n in token["keyslots"]}
    md.remove_tokens(metadata, tokens)
    md.remove_keyslots(metadata, slots)
    header.repair()
    areas = md.key_areas(header.metadata) - md.key_areas(metadata)
    header.commit(metadata, [(offset, bytes(length)) for offset, length in sorted(areas)])
