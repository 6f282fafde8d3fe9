# SPDX-License-Identifier: GPL-2.0-or-later
"""Getting the passphrases, from key files first and then by asking."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path

from ..base import MIB
from ..base.errors import Failure
from ..base.user import User
from ..luks.library import Volume
from ..luks.reencryption import Keys

MAX_KEY_FILE = 8 * MIB  # as in cryptsetup
TRIES = 3

KeyFiles = dict[str, bytes]
Fetch = Callable[[], list[bytes]]  # gets the secrets of sticks and servers


def read_key_files(names: list[str]) -> KeyFiles:
    return {name: read_key_file(name) for name in dict.fromkeys(names)}


def read_key_file(name: str) -> bytes:
    with Path("/dev/stdin" if name == "-" else name).open("rb") as file:
        content = file.read(MAX_KEY_FILE + 1)
    if not 0 < len(content) <= MAX_KEY_FILE:
        raise Failure(f"the key file {name} is empty, or over {MAX_KEY_FILE // MIB} MiB")
    return content


def new(key_files: KeyFiles, user: User) -> dict[int, bytes]:
    if key_files:
        return dict(enumerate(key_files.values()))
    for _ in range(TRIES):
        if not (passphrase := user.secret("New passphrase: ")):
            break
        if user.secret("Repeat the passphrase: ") == passphrase:
            return {0: passphrase}
        user.say("The two passphrases differ.")
    raise Failure("no passphrase was chosen, so nothing was changed")


def of_slots(
    volume: Volume, key_files: KeyFiles, fetch: Fetch, user: User, wants_all: bool
) -> dict[int, bytes]:
    """Nobody knows their keyslot's number, so each answer is tried on all that are left."""
    found: dict[int, bytes] = {}

    def left() -> list[int]:
        return [slot for slot in volume.slots() if slot not in found and (wants_all or not found)]

    def offer(passphrase: bytes) -> bool:
        for slot in left():
            if slot in left() and volume.unlocks(passphrase, slot):
                found[slot] = passphrase
        return passphrase in found.values()

    for name, content in key_files.items():
        if (wants_all or not found) and not offer(content):
            raise Failure(_opens_nothing(name, content))
    has_own, mistakes = bool(found), 0  # without one, only a stick or a server would open it
    for secret in fetch() if left() else ():
        offer(secret)
    while left() and mistakes < TRIES:
        way_out = " (or Enter, to give up on those)" if has_own else ""
        if not (passphrase := user.secret(f"Passphrase for {name_slots(left())}{way_out}: ")):
            break
        if not offer(passphrase):
            user.say("That passphrase opens none of those keyslots.")
            mistakes += 1
        has_own |= passphrase in found.values()
    if not found or (left() and not has_own):
        raise Failure("no keyslot was opened by a passphrase, so nothing was changed")
    return found


def of_any_slot(
    keys_of: Callable[[bytes], Keys | None],
    key_files: KeyFiles,
    fetch: Fetch,
    user: User,
    name: str,
) -> tuple[bytes, Keys]:
    for content in key_files.values() or fetch():
        if keys := keys_of(content):
            return content, keys
    for key_file in key_files.items():
        raise Failure(_opens_nothing(*key_file))
    for _ in range(TRIES):
        if not (passphrase := user.secret(f"Passphrase for {name}, to resume its conversion: ")):
            break
        if keys := keys_of(passphrase):
            return passphrase, keys
        user.say("That passphrase opens no keyslot.")
    raise Failure("no keyslot was opened, so the conversion is still unfinished")


def name_slots(slots: list[int]) -> str:
    return f"keyslot{'s' * (len(slots) > 1)} {', '.join(map(str, slots))}"


def can_be_typed(passphrase: bytes) -> bool:
    return os.fsdecode(passphrase).isprintable()


def invisible_bytes(content: bytes) -> str | None:
    """What an editor may have added to a passphrase. As in cryptsetup, it is part of the key."""
    if content.startswith(codecs.BOM_UTF8):
        return "its byte order mark"
    return "its final line ending" if content.endswith(b"\n") else None


def _opens_nothing(name: str, content: bytes) -> str:
    extra = invisible_bytes(content)
    return f"the key file {name} opens no keyslot" + (f"; {extra} counts too" if extra else "")
