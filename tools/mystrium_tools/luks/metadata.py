# SPDX-License-Identifier: GPL-2.0-or-later
"""The JSON of a LUKS2 header. Offsets and sizes are decimal strings there, and so are the
numbers of keyslots, segments, digests and tokens."""

import hashlib
import itertools
from collections.abc import Iterator
from typing import Any

from ..base.errors import Failure

Json = dict[str, Any]
Extent = tuple[int, int]  # an offset and a length, in bytes

BINARY_SIZE = 4096  # of what precedes the JSON in each copy of the header
MAX_NUMBERS = {"keyslots": 32, "tokens": 32, "digests": 8}
PRIORITY_IGNORE = 0


def extent(entry: Json) -> Extent:
    return int(entry["offset"]), int(entry["size"])


def copy_size(metadata: Json) -> int:
    return BINARY_SIZE + int(metadata["config"]["json_size"])


def header_size(metadata: Json) -> int:
    """Both copies, and the keyslots' areas."""
    return 2 * copy_size(metadata) + int(metadata["config"]["keyslots_size"])


def key_areas(metadata: Json) -> set[Extent]:
    slots = metadata["keyslots"].values()
    return {extent(slot["area"]) for slot in slots if slot["type"] != "reencrypt"}


def free_areas(metadata: Json) -> Iterator[Extent]:
    position = 2 * copy_size(metadata)
    used = sorted(extent(slot["area"]) for slot in metadata["keyslots"].values())
    for offset, length in (*used, (header_size(metadata), 0)):
        if offset > position:
            yield position, offset - position
        position = offset + length


def free_numbers(metadata: Json, section: str) -> list[str]:
    return [str(n) for n in range(MAX_NUMBERS[section]) if str(n) not in metadata[section]]


def add(metadata: Json, section: str, entry: Json) -> str:
    """Put an entry under the lowest free number, and return that."""
    if not (free := free_numbers(metadata, section)):
        raise Failure(f"the LUKS header has no room for more {section}: remove one first")
    metadata[section][free[0]] = entry
    return free[0]


def tokens(metadata: Json, kind: str) -> list[Json]:
    """LUKS1, whose metadata is empty, has none."""
    return [token for token in metadata.get("tokens", {}).values() if token["type"] == kind]


def remove_tokens(metadata: Json, gone: list[Json]) -> None:
    metadata["tokens"] = {n: token for n, token in metadata["tokens"].items() if token not in gone}


def key_id(metadata: Json) -> str:
    """A name for the key that the data has or is getting, which gives away no more than LUKS."""
    segment = flagged(metadata, "backup-final") or "0"
    return _key_id(metadata["digests"].get(digest_of(metadata, "segments", segment), {}))


def key_ids(metadata: Json) -> set[str]:
    """Of all its keys: during a conversion, the old one and the new."""
    return set(map(_key_id, metadata["digests"].values()))


def _key_id(digest: Json) -> str:
    return hashlib.sha256(digest.get("digest", "").encode()).hexdigest()[:16]


def flagged(metadata: Json, flag: str) -> str | None:
    """The number of the segment that has this flag."""
    segments = metadata["segments"].items()
    return next((number for number, s in segments if flag in s.get("flags", ())), None)


def data_segments(metadata: Json) -> list[str]:
    """The numbers of those that make up the volume, in its order."""

    def holds_data(number: str) -> bool:
        flags = metadata["segments"][number].get("flags", ())
        return not any(flag.startswith("backup-") for flag in flags)

    return list(itertools.takewhile(holds_data, sorted(metadata["segments"], key=int)))


def digest_of(metadata: Json, section: str, number: str) -> str | None:
    """The number of the digest, and so of the key, of a segment or keyslot. Plaintext has none."""
    return next((n for n, digest in metadata["digests"].items() if number in digest[section]), None)


def set_segments(metadata: Json, segments: list[tuple[Json, str | None]]) -> None:
    """Each comes with the number of its digest."""
    metadata["segments"] = {str(n): segment for n, (segment, _) in enumerate(segments)}
    for number, digest in metadata["digests"].items():
        digest["segments"] = [str(n) for n, (_, owner) in enumerate(segments) if owner == number]


def renumber_keyslots(metadata: Json, moves: dict[str, str]) -> None:
    metadata["keyslots"] = {moves.get(n, n): slot for n, slot in metadata["keyslots"].items()}
    for entry in (*metadata["digests"].values(), *metadata["tokens"].values()):
        entry["keyslots"] = [moves.get(number, number) for number in entry["keyslots"]]


def remove_keyslots(metadata: Json, numbers: set[str]) -> None:
    """Their areas are not wiped."""
    metadata["keyslots"] = {n: s for n, s in metadata["keyslots"].items() if n not in numbers}
    for entry in (*metadata["digests"].values(), *metadata["tokens"].values()):
        entry["keyslots"] = [number for number in entry["keyslots"] if number not in numbers]
    digests = metadata["digests"].items()
    metadata["digests"] = {n: d for n, d in digests if d["keyslots"] or d["segments"]}
