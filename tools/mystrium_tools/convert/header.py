# SPDX-License-Identifier: GPL-2.0-only
"""The edits of a LUKS2 header that libcryptsetup does not offer.

A header is two copies of the metadata, each with a checksum and a sequence number, and then the
keyslots' areas. Callers let libcryptsetup load it first, which validates it and mends a torn copy.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import Refusal, devices

Json = dict[str, Any]

SIZE, SEQUENCE, HASH_NAME, CHECKSUM = slice(8, 16), slice(16, 24), slice(72, 104), slice(448, 512)
BINARY_SIZE = 4096


def copy_size(path: Path) -> int:
    return int.from_bytes(devices.read(path, 0, BINARY_SIZE)[SIZE])


def read(path: Path) -> Json:
    text = devices.read(path, BINARY_SIZE, copy_size(path) - BINARY_SIZE)
    return dict(json.loads(text.partition(b"\0")[0]))


def size(path: Path) -> int:
    return 2 * copy_size(path) + int(read(path)["config"]["keyslots_size"])


def write(path: Path, metadata: Json) -> None:
    """One copy after the other, so that one of them is whole at any moment."""
    length = copy_size(path)
    text = json.dumps(metadata, separators=(",", ":"), ensure_ascii=False).encode()
    if len(text) >= length - BINARY_SIZE:
        raise Refusal("the header has no room for more metadata")
    sequence = int.from_bytes(devices.read(path, 0, BINARY_SIZE)[SEQUENCE]) + 1
    for offset in (0, length):
        copy = bytearray((devices.read(path, offset, BINARY_SIZE) + text).ljust(length, b"\0"))
        copy[SEQUENCE], copy[CHECKSUM] = sequence.to_bytes(8), bytes(64)
        digest = hashlib.new(copy[HASH_NAME].rstrip(b"\0").decode(), copy).digest()
        copy[CHECKSUM] = digest.ljust(64, b"\0")
        devices.write(path, offset, bytes(copy))


def _areas(metadata: Json) -> Iterator[tuple[int, int]]:
    for slot in metadata["keyslots"].values():
        yield int(slot["area"]["offset"]), int(slot["area"]["size"])


def commit(draft: Path, device: Path) -> None:
    """Adopt a copy of this header that has gained keyslots. Those are in areas that were free."""
    metadata = read(draft)
    for offset, length in set(_areas(metadata)) - set(_areas(read(device))):
        devices.write(device, offset, devices.read(draft, offset, length))
    write(device, metadata)


def segment(metadata: Json, flag: str) -> Json:
    return next(dict(s) for s in metadata["segments"].values() if flag in s.get("flags", ()))


def data_segments(metadata: Json) -> list[Json]:
    """In their order on the disk."""
    numbered = sorted(metadata["segments"].items(), key=lambda item: int(item[0]))
    return [s for _, s in numbered if not any(f.startswith("backup-") for f in s.get("flags", ()))]


def move_slots_aside(metadata: Json, slots: list[int]) -> dict[int, int]:
    """Give these the highest free numbers, and return those. Tokens follow, and so do digests."""
    free = [number for number in range(31, -1, -1) if str(number) not in metadata["keyslots"]]
    if len(free) <= len(slots):
        raise Refusal("the header has too many keyslots: each is needed twice on the way")
    moves = {str(old): str(new) for old, new in zip(slots, free, strict=False)}
    metadata["keyslots"] = {moves.get(n, n): slot for n, slot in metadata["keyslots"].items()}
    for user in (*metadata["digests"].values(), *metadata["tokens"].values()):
        user["keyslots"] = [moves.get(number, number) for number in user["keyslots"]]
    return {int(old): int(new) for old, new in moves.items()}


def inherit(metadata: Json, old: int, new: int) -> None:
    """Give a keyslot another's tokens and priority."""
    for token in metadata["tokens"].values():
        if str(old) in token["keyslots"]:
            token["keyslots"].insert(0, str(new))
    if "priority" in (slot := metadata["keyslots"][str(old)]):
        metadata["keyslots"][str(new)]["priority"] = slot["priority"]


def retarget(metadata: Json, spelling: str) -> None:
    """Change the cipher of a reencryption that is yet to begin. Its digest then needs repair."""
    for entry in metadata["segments"].values():
        if "backup-final" in entry.get("flags", ()):
            entry["encryption"] = spelling
    metadata["config"]["requirements"] = {"mandatory": ["online-reencrypt"]}


def only_tidying_is_left(metadata: Json) -> bool:
    """Has all the data been moved, while the header is still marked as in reencryption?"""
    first, *others = data_segments(metadata)
    if others or "in-reencryption" in first.get("flags", ()) or first["type"] != "crypt":
        return False

    def form(entry: Json, flag: str | None) -> list[object]:
        """Someone else's job may keep the key, and change only the rest."""
        return [
            _digest_of(metadata, flag),
            *map(entry.get, ("encryption", "sector_size", "offset")),
        ]

    before, after = (form(segment(metadata, f), f) for f in ("backup-previous", "backup-final"))
    return before != form(first, None) == after


def parked_data(metadata: Json) -> tuple[int, int] | None:
    """The offset and size of the plaintext that an encryption has moved out of the header's way."""
    for entry in metadata["segments"].values():
        if "backup-moved-segment" in entry.get("flags", ()):
            return int(entry["offset"]), int(entry["size"])
    return None


def tidy(path: Path) -> None:
    """Finish what only_tidying_is_left() finds.

    libcryptsetup clears its mark of reencryption last. After a power cut just before that, it
    cannot go on: it asks for an old key that it has wiped, or looks for a step to take. If the key
    was kept, it even starts again, and garbles the data.
    """
    metadata = read(path)
    old, new = (_digest_of(metadata, flag) for flag in ("backup-previous", None))
    slots = metadata["keyslots"]
    gone = {number for number, slot in slots.items() if slot["type"] == "reencrypt"}
    gone.update(old["keyslots"] if old and old is not new else ())
    if not new or not set(new["keyslots"]) - gone:
        raise Refusal("finishing this reencryption would leave no keyslot, so nothing was changed")
    for offset, length in _areas({"keyslots": {number: slots.pop(number) for number in gone}}):
        devices.write(path, offset, bytes(length))
    metadata["segments"] = {"0": metadata["segments"]["0"]}
    for user in (*metadata["digests"].values(), *metadata["tokens"].values()):
        user["keyslots"] = [number for number in user["keyslots"] if number not in gone]
    metadata["digests"] = {n: d for n, d in metadata["digests"].items() if d["keyslots"]}
    for digest in metadata["digests"].values():
        digest["segments"] = [number for number in digest["segments"] if number == "0"]
    del metadata["config"]["requirements"]
    write(path, metadata)


def _digest_of(metadata: Json, flag: str | None) -> Json | None:
    """That of the segment with this flag, or of the first one. Plaintext has none."""
    segments = metadata["segments"].items()
    numbers = {n for n, s in segments if flag in s.get("flags", ())} if flag else {"0"}
    digests: list[Json] = list(metadata["digests"].values())
    return next((digest for digest in digests if numbers & set(digest["segments"])), None)
