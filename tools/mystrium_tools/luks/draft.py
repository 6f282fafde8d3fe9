# SPDX-License-Identifier: GPL-2.0-or-later
"""The header with which a conversion begins, made in memory. The device is only read."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

from ..base import MIB
from ..base.errors import Failure
from ..ciphers import KEYSLOT_CIPHER, Cipher
from . import header as headers
from . import library, luksmeta, reencryption, sealed
from . import metadata as md
from .disk import Disk, in_memory
from .header import Header
from .library import Argon2, Key, Volume
from .metadata import Json
from .states import NEW_HEADER_SIZE

HOTZONE_JSON = 512  # the most that a step adds: two segments, and the token's journal


@dataclass(frozen=True)
class TargetFormat:
    cipher: Cipher
    sector_size: int
    cost: Argon2
    passphrases: dict[int, bytes]  # by keyslot
    tokens: list[Json] = field(default_factory=list)  # for a new volume


@contextmanager
def at_rest(device_size: int, target: TargetFormat, key: Key, uuid: str) -> Iterator[Header]:
    """Of a new volume, as it is once it has all its data."""
    with in_memory(device_size) as draft:
        # libcryptsetup tries the cipher, so it gets one that it has without the kernel.
        _format(draft, KEYSLOT_CIPHER.spec, key, uuid, NEW_HEADER_SIZE, target)
        metadata = deepcopy((header := headers.load(draft)).metadata)
        for token in target.tokens:
            md.add(metadata, "tokens", token)
        metadata["segments"]["0"] = _final_segment(metadata, target)
        header.commit(metadata)
        yield header


@contextmanager
def for_plain(device_size: int, target: TargetFormat, uuid: str) -> Iterator[Header]:
    with (
        library.random_key(target.cipher.key_size) as key,
        at_rest(device_size, target, key, uuid) as header,
    ):
        keys = dict.fromkeys(header.metadata["digests"], key)
        header.commit(reencryption.as_shift(header.metadata, device_size, keys, device_size))
        yield header


@contextmanager
def restored(image: bytes, device_size: int) -> Iterator[Header]:
    """One that for_plain() has made in an earlier run."""
    with in_memory(device_size) as draft:
        draft.write(0, image)
        header = headers.load(draft)
        moved = header.metadata["segments"][md.flagged(header.metadata, "backup-moved-segment")]
        if int(moved["offset"]) != device_size - NEW_HEADER_SIZE:
            raise Failure("the partition has changed its size since the conversion was prepared")
        yield header


def for_decryption(header: Header, keys: reencryption.Keys) -> Json:
    """The volume ends a header's length sooner in this. Its keyslots stay as they are."""
    size, shift = header.disk.size, int(header.metadata["segments"]["0"]["offset"])
    metadata = reencryption.as_shift(header.metadata, size, keys, plaintext=0)
    # The tail is for the wipe, should cryptsetup resume what it takes for an encryption.
    tail = {"offset": str(size - shift), "size": str(shift)}
    reencryption.ensure_token(metadata).update(decrypting=True, tail=tail)
    headers.serialise(metadata, HOTZONE_JSON)
    return metadata


@contextmanager
def for_luks1(disk: Disk, target: TargetFormat) -> Iterator[Header]:
    """cryptsetup's own conversion to LUKS2 moves the keyslots in place, and refuses Mystrium."""
    with in_memory(disk.size) as draft, Volume(disk.path).load() as old, _key(old, target) as key:
        _format(draft, old.cipher_spec(), key, old.text("uuid"), old.data_offset(), target)
        header = headers.load(draft)
        for token in luksmeta.tokens(disk):
            if int(token["keyslots"][0]) in target.passphrases:
                md.add(header.metadata, "tokens", token)
        reencryption.ensure_token(header.metadata)["was_luks1"] = True
        yield _with_new_key(header, key, target)


@contextmanager
def for_luks2(header: Header, target: TargetFormat) -> Iterator[Header]:
    with header.draft() as draft, Volume(draft.path).load() as old, _key(old, target) as key:
        yield _with_new_key(headers.load(draft), key, target)


def _format(draft: Disk, spec: str, key: Key, uuid: str, offset: int, target: TargetFormat) -> None:
    with Volume(draft.path) as volume:
        volume.format(spec, key, uuid, offset, target.cost)
        for slot, passphrase in target.passphrases.items():
            volume.add_slot(slot, key, passphrase, target.cost)


@contextmanager
def _key(volume: Volume, target: TargetFormat) -> Iterator[Key]:
    slot, passphrase = min(target.passphrases.items())
    with library.key_buffer(volume.key_size(slot)) as key:
        if not volume.read_key(key, slot, passphrase):
            raise Failure(f"another program has changed keyslot {slot} meanwhile")
        yield key


def _final_segment(metadata: Json, target: TargetFormat) -> Json:
    segment: Json = metadata["segments"]["0"]
    return segment | {"encryption": target.cipher.spec, "sector_size": target.sector_size}


def _with_new_key(header: Header, old_key: Key, target: TargetFormat) -> Header:
    """Each passphrase ends in the keyslot that it had, which crypttab may name."""
    metadata, slots = deepcopy(header.metadata), [str(slot) for slot in target.passphrases]
    spare = md.free_numbers(metadata, "keyslots")
    if len(spare) <= len(slots):
        raise Failure("the header has too many keyslots: each is needed twice on the way")
    aside = dict(zip(slots, reversed(spare), strict=False))
    before = {aside.get(number, number): number for number in metadata["keyslots"]}
    md.renumber_keyslots(metadata, aside)
    md.remove_tokens(metadata, md.tokens(metadata, sealed.TOKEN_TYPE))
    header.commit(metadata)
    _copy_to_aes(header, old_key, target, aside)
    with library.random_key(target.cipher.key_size) as key:
        flags = library.VOLUME_KEY_NO_SEGMENT | library.VOLUME_KEY_DIGEST_REUSE
        with Volume(header.disk.path).load() as volume:
            for slot, passphrase in target.passphrases.items():
                volume.add_slot(slot, key, passphrase, target.cost, flags)
        header = headers.load(header.disk)
        metadata = deepcopy(header.metadata)
        for new_slot, old_slot in aside.items():
            _inherit(metadata, old_slot, new_slot)
        old, new = (
            md.digest_of(metadata, "keyslots", n) or "" for n in (aside[slots[0]], slots[0])
        )
        _duplicate_old_keyslot(header.disk, metadata, old)
        backups: dict[str, reencryption.Segment] = {
            "backup-previous": (metadata["segments"]["0"], old),
            "backup-final": (_final_segment(metadata, target), new),
        }
        # Not "checksum", which would take a sector that a cut has torn for one that is done.
        offset, length = _largest_free_area(metadata)
        if length < reencryption.ALIGNMENT:
            raise Failure("the header has no room for a journal: remove a keyslot first")
        area = {"type": "journal", "offset": str(offset), "size": str(length)}
        keyslot = {"mode": "reencrypt", "direction": "forward", "area": area}
        reencryption.record(metadata, keyslot, backups, {old: old_key, new: key})
    reencryption.ensure_token(metadata)["keyslots_before"] = before
    headers.serialise(metadata, HOTZONE_JSON)
    header.commit(metadata)
    return header


def _copy_to_aes(header: Header, key: Key, target: TargetFormat, aside: dict[str, str]) -> None:
    """Give the old key a keyslot on AES for each passphrase, where there is room. libcryptsetup
    needs the kernel for any other cipher, which the machine of a rescue may lack."""
    slots, spare = header.metadata["keyslots"], md.free_numbers(header.metadata, "keyslots")
    spare = [number for number in spare if number not in aside]
    has_room = _largest_free_area(header.metadata)[1] >= (len(aside) + 1) * MIB // 2
    if not has_room or len(spare) < len(aside) + 2:
        return
    with Volume(header.disk.path).load() as volume:
        for slot, passphrase in target.passphrases.items():
            if slots[aside[str(slot)]]["area"]["encryption"] != KEYSLOT_CIPHER.spec:
                volume.add_slot(int(spare.pop()), key, passphrase, target.cost)


def _largest_free_area(metadata: Json) -> md.Extent:
    return max(md.free_areas(metadata), key=lambda area: area[1], default=(0, 0))


def _inherit(metadata: Json, old: str, new: str) -> None:
    """Give a keyslot another's tokens and priority."""
    for token in metadata["tokens"].values():
        if old in token["keyslots"]:
            token["keyslots"].insert(0, new)
    priority = metadata["keyslots"][old].get("priority")
    if priority == md.PRIORITY_IGNORE:
        # Halfway, cryptsetup before 2.8 opens no keyslot by number. The wipe restores the priority.
        del metadata["keyslots"][old]["priority"]
        reencryption.ensure_token(metadata).setdefault("ignored", []).append(new)
    elif priority is not None:
        metadata["keyslots"][new]["priority"] = priority


def _duplicate_old_keyslot(draft: Disk, metadata: Json, digest: str) -> None:
    """If `cryptsetup open` recovers the last hotzone, it wipes the lowest of the old keyslots
    before it commits. A second cut must not find that one to be the only way to the old key."""
    numbers = metadata["digests"][digest]["keyslots"]
    copy = deepcopy(metadata["keyslots"][min(numbers, key=int)])
    (source, length), (offset, room) = md.extent(copy["area"]), _largest_free_area(metadata)
    if room - length >= MIB // 16 and len(md.free_numbers(metadata, "keyslots")) > 1:
        draft.write(offset, draft.read(source, length))
        copy["area"]["offset"], copy["priority"] = str(offset), md.PRIORITY_IGNORE
        numbers.append(md.add(metadata, "keyslots", copy))
