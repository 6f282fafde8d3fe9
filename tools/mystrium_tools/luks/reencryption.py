# SPDX-License-Identifier: GPL-2.0-or-later
"""A reencryption as LUKS2 records it, so that cryptsetup can open the volume, or finish the job.

LUKS to LUKS goes forward, in place, with each hotzone's old ciphertext in a journal:

    | header | new key ...... | hotzone | old key ............... |

An encryption goes backward, and shifts the data up by the size of the header. The plaintext that
the header displaced, the moved segment, waits at the end of the device and goes last:

    | header | plaintext ...... | gap | new key ...... | moved segment |

A decryption passes through the same layouts in reverse, so to cryptsetup it is an encryption.

Positions count bytes from the start of the volume's data.
"""

import base64
import hashlib
import hmac
import os
from copy import deepcopy
from dataclasses import dataclass

from ..base import MIB
from ..base.errors import Failure
from ..base.extents import Extents
from . import metadata as md
from .disk import SECTOR
from .library import Key
from .metadata import Extent, Json

Keys = dict[str, Key]  # by the number of their digest
Segment = tuple[Json, str | None]  # with the number of its digest

ALIGNMENT = 4096  # the largest sector
MAX_STEP = 16 * MIB
REQUIREMENT = "online-reencrypt-v2"
TOKEN_TYPE, TOKEN_VERSION = "mystrium-convert", 1
DIGEST_ITERATIONS = 1000  # LUKS2's least; the input has a whole random key


def is_cancelled(metadata: Json) -> bool:
    """Is the wipe all that is left of cancelling?"""
    return bool(metadata and (token(metadata) or {}).get("cancelled"))


def is_decrypting(metadata: Json) -> bool:
    return is_recorded(metadata) and bool((token(metadata) or {}).get("decrypting"))


def is_recorded(metadata: Json) -> bool:
    return any(slot["type"] == "reencrypt" for slot in metadata["keyslots"].values())


def token(metadata: Json) -> Json | None:
    """Ours. It is in the header from the first step until nothing is left to wipe."""
    found = next(iter(md.tokens(metadata, TOKEN_TYPE)), None)
    if found and found.get("version") != TOKEN_VERSION:
        raise Failure("a newer mystrium-convert began this conversion: finish it with that one")
    return found


def is_encrypting(metadata: Json) -> bool:
    """Is this a header that a plain file system got, whose conversion is unfinished?"""
    is_moving = bool(metadata and md.flagged(metadata, "backup-moved-segment"))
    return (is_moving or bool(tail(metadata))) and not is_decrypting(metadata)


def tail(metadata: Json) -> Extent | None:
    """Where the plaintext of the moved segment is still to be wiped."""
    entry = token(metadata) or {}
    return md.extent(entry["tail"]) if "tail" in entry else None


def skipped(metadata: Json) -> Extents:
    """The free space that has not been moved."""
    return Extents.unpack((token(metadata) or {}).get("skipped", ""))


def ensure_token(metadata: Json) -> Json:
    if not (entry := token(metadata)):
        entry = {"type": TOKEN_TYPE, "keyslots": [], "version": TOKEN_VERSION}
        md.add(metadata, "tokens", entry)
    return entry


def record(metadata: Json, keyslot: Json, backups: dict[str, Segment], keys: Keys) -> None:
    """Mark a header as in reencryption. The backup segments are given by their flags."""
    ensure_token(metadata)
    number = md.add(metadata, "keyslots", {"type": "reencrypt", "key_size": 1} | keyslot)
    live = [_segment(metadata, n) for n in md.data_segments(metadata)]
    flagged = [(segment | {"flags": [flag]}, key) for flag, (segment, key) in backups.items()]
    md.set_segments(metadata, live + flagged)
    metadata["config"]["requirements"] = {"mandatory": [REQUIREMENT]}
    salt = os.urandom(32)
    entry: Json = {"type": "pbkdf2", "keyslots": [number], "segments": [], "hash": "sha256"}
    entry |= {"iterations": DIGEST_ITERATIONS, "salt": base64.b64encode(salt).decode()}
    entry["digest"] = base64.b64encode(_authenticate(metadata, entry, keys)).decode()
    md.add(metadata, "digests", entry)


@dataclass(frozen=True)
class Step:
    position: int
    length: int
    source: int  # the offset on the device of the old content
    target: int  # and of the new
    is_skipped: bool = False  # it is all free space, so only the header changes

    @property
    def span(self) -> range:
        return range(self.position, self.position + self.length)


class Reencryption:
    """How far the reencryption in a header is. This changes no header, but returns new metadata."""

    def __init__(self, metadata: Json, device_size: int) -> None:
        self.metadata, self.keyslot = metadata, _keyslot(metadata)[1]
        self.old, self.new = (_backup(metadata, name) for name in ("previous", "final"))
        moved = md.flagged(metadata, "backup-moved-segment")
        self.moved = md.extent(metadata["segments"][moved]) if moved else None
        self.data_offset = int(self.new[0]["offset"])
        if not self._is_like_ours():
            raise Failure(
                "cryptsetup began a reencryption of another kind here: "
                "finish it with cryptsetup reencrypt --resume-only"
            )
        self.size = int(self.old[0]["size"]) if self.moved else device_size - self.data_offset
        self.done = self.hotzone = position = 0
        for number in md.data_segments(metadata):
            segment, key = _segment(metadata, number)
            length = self.size - position if segment["size"] == "dynamic" else int(segment["size"])
            if "in-reencryption" in segment.get("flags", ()):
                self.hotzone = 0 if self.moved else length  # a shift leaves its source whole
            elif _format((segment, key)) == _format(self.new):
                self.done += length
            position += length
        if position > self.size or (self.moved and sum(self.moved) > device_size):
            raise Failure("the device is smaller than when its conversion began")

    def _is_like_ours(self) -> bool:
        area, old = self.keyslot["area"], self.old[0]
        kind = self.keyslot["mode"], self.keyslot["direction"], area["type"]
        if self.moved:
            is_shift = kind == ("encrypt", "backward", "datashift")
            return is_shift and int(area["shift_size"]) == self.data_offset >= self.moved[1]
        is_journal = kind == ("reencrypt", "forward", "journal")
        return is_journal and int(old["offset"]) == self.data_offset

    @property
    def journal(self) -> Extent:
        return md.extent(self.keyslot["area"])

    @property
    def route(self) -> tuple[Segment, Segment]:
        """What the data moves from, and to."""
        return self.old, self.new

    @property
    def behind(self) -> range:
        """The positions that are done."""
        return range(self.size - self.done, self.size) if self.moved else range(self.done)

    def used(self, free: Extents) -> tuple[int, int]:
        """The bytes that are done, and all of them, without free space."""
        used = Extents([range(self.size)]) - free
        return Extents(used.within(self.behind)).size, used.size

    def digests(self) -> set[str]:
        """Those whose keys are needed."""
        return {key for _, key in (self.old, self.new) if key is not None}

    def verify(self, keys: Keys) -> None:
        """Someone without a passphrase could otherwise choose the key or cipher to convert to."""
        number = md.digest_of(self.metadata, "keyslots", _keyslot(self.metadata)[0])
        entry = self.metadata["digests"].get(number)
        if not entry or not hmac.compare_digest(
            _authenticate(self.metadata, entry, keys), base64.b64decode(entry["digest"])
        ):
            raise Failure("the header's record of the conversion does not match its digest")

    def next_step(self, limit: int, free: Extents) -> Step:
        """The runs of free space are aligned to the largest sector."""
        if self.moved:
            return self._next_shift(self.moved, free)
        offset, run = self.data_offset + self.done, free.next_run(self.done)
        if self.hotzone:
            return Step(self.done, self.hotzone, offset, offset)
        if self.done in run:
            return Step(self.done, min(run.stop, self.size) - self.done, offset, offset, True)
        room = min(limit, self.journal[1]) // ALIGNMENT * ALIGNMENT
        end = min(self.done + room, run.start if run else self.size, self.size)
        return Step(self.done, end - self.done, offset, offset)

    def _next_shift(self, moved: Extent, free: Extents) -> Step:
        """cryptsetup can go on only from a whole number of shifts, so no limit applies."""
        shift, end = self.data_offset, self.size - self.done
        run = free.next_run(end - 1)
        shifts = (end - max(run.start, moved[1])) // shift if end - 1 in run else 0
        start = max(end - max(shifts, 1) * shift, moved[1]) if end > moved[1] else 0
        return Step(start, end - start, start or moved[0], shift + start, is_skipped=shifts > 0)

    def during(self, step: Step) -> Json:
        """The metadata that marks this step as the hotzone, and its journal as flushed."""
        hotzone = _part(self.new, step.position, step.length)
        hotzone[0]["flags"] = ["in-reencryption"]
        segments = [*self._converted(0, step.position), hotzone]
        metadata = self._with(segments + self._unconverted(step.position + step.length))
        ensure_token(metadata)["journal"] = str(step.position)
        return metadata

    def is_journal_flushed(self) -> bool:
        """libcryptsetup marks a hotzone before its journal is sure to be on the disk."""
        return (token(self.metadata) or {}).get("journal") == str(self.done)

    def after(self, step: Step) -> Json:
        if (done := self.done + step.length) == self.size:
            metadata = self.ended()
        elif self.moved:
            metadata = self.shifted_from(step.position)
        else:
            metadata = self._with(self._converted(0, done) + self._unconverted(done))
        if step.is_skipped:
            ensure_token(metadata)["skipped"] = Extents([*skipped(metadata), step.span]).pack()
        return metadata

    def ended(self) -> Json:
        """The metadata of an ordinary volume, but for our token, which says what to wipe."""
        metadata = deepcopy(self.metadata)
        gone = {_keyslot(metadata)[0]}
        if self.old[1] not in (None, self.new[1]):
            gone.update(metadata["digests"][self.old[1]]["keyslots"])
        entry = ensure_token(metadata)
        entry.pop("journal", None)
        if self.moved:
            entry["tail"] = {"offset": str(self.moved[0]), "size": str(self.data_offset)}
        md.set_segments(metadata, [_part(self.new, 0, None)])
        md.remove_keyslots(metadata, gone)
        del metadata["config"]["requirements"]
        return metadata

    def can_be_cancelled(self) -> bool:
        is_ours = "keyslots_before" in (token(self.metadata) or {})
        return is_ours and not self.done and not self.hotzone

    def cancelled(self) -> Json:
        """The metadata from before the conversion, but for our token, which says what to wipe."""
        metadata = deepcopy(self.metadata)
        numbers = ensure_token(metadata).pop("keyslots_before")
        ensure_token(metadata)["cancelled"] = True
        md.set_segments(metadata, [_part(self.old, 0, None)])
        md.remove_keyslots(metadata, metadata["keyslots"].keys() - numbers.keys())
        md.renumber_keyslots(metadata, numbers)
        del metadata["config"]["requirements"]
        return metadata

    def shifted_from(self, position: int) -> Json:
        """The metadata of an encryption whose plaintext ends here."""
        assert self.moved
        offset, length = self.moved
        pieces = (offset, min(length, position)), (length, position - length)
        plain: list[Segment] = [(linear(*piece), None) for piece in pieces if piece[1] > 0]
        return self._with(plain + self._converted(position, self.size - position))

    def _converted(self, position: int, length: int) -> list[Segment]:
        return [_part(self.new, position, length)] if length else []

    def _unconverted(self, position: int) -> list[Segment]:
        return [_part(self.old, position, None)] if position < self.size else []

    def _with(self, segments: list[Segment]) -> Json:
        metadata = deepcopy(self.metadata)
        backups = sorted(metadata["segments"], key=int)[len(md.data_segments(metadata)) :]
        md.set_segments(metadata, segments + [_segment(metadata, number) for number in backups])
        return metadata


class Decryption(Reencryption):
    """Here `done` counts the plaintext. When that is all, only the header is left to replace."""

    def __init__(self, metadata: Json, device_size: int) -> None:
        super().__init__(metadata, device_size)
        self.done = self.size - self.done

    @property
    def route(self) -> tuple[Segment, Segment]:
        return self.new, self.old

    @property
    def behind(self) -> range:
        return range(self.done)

    def next_step(self, limit: int, free: Extents) -> Step:
        shift, start, run = self.data_offset, self.done, free.next_run(self.done)
        if self.moved and not start:
            return Step(0, self.moved[1], shift, self.moved[0])
        reach = min(run.stop, self.size) if start in run else start
        skips_to = reach - (reach - self.size) % shift
        end = max(skips_to, self.size - (self.size - start - 1) // shift * shift)
        return Step(start, end - start, shift + start, start, is_skipped=end == skips_to)

    def after(self, step: Step) -> Json:
        return self.shifted_from(step.span.stop)


def progress(metadata: Json, device_size: int) -> Reencryption:
    return (Decryption if is_decrypting(metadata) else Reencryption)(metadata, device_size)


def as_shift(at_rest: Json, device_size: int, keys: Keys, plaintext: int) -> Json:
    """A volume's metadata as that of an encryption, with up to so many bytes still to do.

    The data then ends two headers before the device does.
    """
    metadata, final = deepcopy(at_rest), _segment(at_rest, "0")
    shift, (offset, _) = int(final[0]["offset"]), next(md.free_areas(metadata), (0, 0))
    if not offset:
        raise Failure("the LUKS header has no room for a conversion: remove a keyslot")
    size = device_size - 2 * shift
    area = {"type": "datashift", "offset": str(offset), "size": str(ALIGNMENT)}
    area["shift_size"] = str(shift)
    backups: dict[str, Segment] = {
        "backup-moved-segment": (linear(device_size - shift, min(size, shift)), None),
        "backup-previous": (linear(0, size), None),
        "backup-final": final,
    }
    md.set_segments(metadata, [backups["backup-previous"]])
    record(metadata, {"mode": "encrypt", "direction": "backward", "area": area}, backups, keys)
    return Reencryption(metadata, device_size).shifted_from(min(plaintext, size))


def linear(offset: int, length: int) -> Json:
    return {"type": "linear", "offset": str(offset), "size": str(length)}


def _part(whole: Segment, position: int, length: int | None) -> Segment:
    """Without a length, it reaches to the end of the device."""
    segment = {name: value for name, value in whole[0].items() if name != "flags"}
    segment["offset"] = str(int(segment["offset"]) + position)
    segment["iv_tweak"] = str(int(segment["iv_tweak"]) + position // SECTOR)
    segment["size"] = "dynamic" if length is None else str(length)
    return segment, whole[1]


def _format(segment: Segment) -> tuple[object, ...]:
    return segment[1], segment[0].get("encryption"), segment[0].get("sector_size")


def _segment(metadata: Json, number: str) -> Segment:
    return metadata["segments"][number], md.digest_of(metadata, "segments", number)


def _backup(metadata: Json, name: str) -> Segment:
    if not (number := md.flagged(metadata, f"backup-{name}")):
        raise Failure(f"the header is in reencryption, but lacks its backup-{name} segment")
    return _segment(metadata, number)


def _keyslot(metadata: Json) -> tuple[str, Json]:
    return next(
        (n, slot) for n, slot in metadata["keyslots"].items() if slot["type"] == "reencrypt"
    )


def _authenticate(metadata: Json, digest: Json, keys: Keys) -> bytes:
    """The digest of both keys, the reencrypt keyslot and the backup segments. It does not cover
    the other segments, which change with each step."""
    keyslot, (old, new) = (
        _keyslot(metadata)[1],
        (_backup(metadata, n) for n in ("previous", "final")),
    )
    moved = md.flagged(metadata, "backup-moved-segment")
    entries = [keyslot, keyslot["area"], old[0], new[0]]
    entries += [metadata["segments"][moved]] if moved else []
    public = b""
    for entry in entries:
        names = ("type", "offset", "size", "shift_size", "iv_tweak", "encryption", "sector_size")
        for name in (
            ("mode", "direction") if entry is keyslot else filter(entry.__contains__, names)
        ):
            if isinstance(value := entry[name], int):
                public += value.to_bytes(4)
            else:
                public += int(value).to_bytes(8) if value.isdigit() else value.encode()
    secrets = [keys[key] for key in dict.fromkeys((old[1], new[1])) if key is not None]
    message = bytearray().join([REQUIREMENT[-2:].encode(), *secrets, public])
    try:
        salt = base64.b64decode(digest["salt"])
        return hashlib.pbkdf2_hmac(digest["hash"], message, salt, digest["iterations"])
    finally:
        message[:] = bytes(len(message))
