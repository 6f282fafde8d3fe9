# SPDX-License-Identifier: GPL-2.0-or-later
"""Giving a volume keys that need no keyboard, and taking them away."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from .. import keys
from ..base.errors import Failure
from ..base.user import User
from ..host import crypttab
from ..host.block import Device
from ..host.crypttab import Entry, KeyFields
from ..host.system import System
from ..host.tree import edit
from ..keys import NewKey, Unlocking
from ..luks import header as headers
from ..luks import info, keyslots, reencryption
from ..luks import metadata as md
from ..luks.draft import TargetFormat
from ..luks.metadata import Json
from . import claim
from .request import Unlocks


def of(device: Device, tokens: list[Json], is_root: bool) -> Unlocking:
    """As the running system has it."""
    system = System()
    entries = crypttab.read(system.path(crypttab.PATH))
    entry = next((entry for entry in entries if system.device(entry.source) == device), None)
    is_early = is_root or bool(entry and entry.has("initramfs", "x-initrd.attach"))
    return Unlocking(entry, tokens, is_early, device)


def new_keys(system: System, unlocks: Unlocks, volume: Unlocking) -> list[NewKey]:
    found: list[NewKey] = []
    for name, where in dict.fromkeys(unlocks):
        found += keys.by_name(system)[name].new_keys(where, with_keys(volume, found))
    return found


def with_keys(volume: Unlocking, new: list[NewKey]) -> Unlocking:
    return replace(volume, tokens=volume.tokens + [key.token for key in new if key.secret])


def describe(new: list[NewKey]) -> list[str]:
    return [f"- Unlock it with {key.source.describe(key.token)}." for key in new]


def fields(system: System, volume: Unlocking, others: KeyFields) -> KeyFields:
    """Those of a line of crypttab that leads to each of the volume's keys."""
    needs = (source.fields(token, volume) for source, token in keys.enrolled(system, volume))
    return reduce(KeyFields.__add__, needs, others)


def into_new_volume(target: TargetFormat, new: list[NewKey]) -> TargetFormat:
    passphrases, tokens = dict(target.passphrases), []
    for key in (key for key in new if key.secret):
        tokens.append(key.token | {"keyslots": [str(slot := len(passphrases))]})
        passphrases[slot] = key.secret
    return replace(target, passphrases=passphrases, tokens=tokens)


def install(new: list[NewKey], user: User) -> None:
    for key in new:
        key.source.install(key)
        user.say(f"Added {key.source.describe(key.token)}.")


def check_header(device: Device, metadata: Json, new: list[NewKey]) -> None:
    if not any(key.secret for key in new):
        return
    if not metadata:
        raise Failure(f"{device} is LUKS1, which has no tokens: first convert it, as with --rekey")
    if reencryption.is_recorded(metadata) or reencryption.token(metadata):
        raise Failure(f"{device} is half converted: finish that first, as mystrium status says")


def add(device: Device, new: list[NewKey], passphrase: bytes, user: User) -> dict[int, bytes]:
    """To a volume that exists. Return the secrets of the new keyslots."""
    install(new, user)
    if not (with_secrets := [key for key in new if key.secret]):
        return {}
    with claim.for_writing(device, is_open=any(device.above())) as disk:
        check_header(device, (header := headers.load(disk)).metadata, new)
        digest = md.digest_of(header.metadata, "segments", "0") or ""
        with keyslots.unlocked(header, [digest], passphrase) as found:
            if not found:
                raise Failure(f"another program has changed the keyslots of {device} meanwhile")
            return {
                keyslots.add(header, found[digest], k.secret, k.token): k.secret
                for k in with_secrets
            }


def edit_line(entry: Entry | None, change: Callable[[KeyFields], KeyFields]) -> bool:
    """Has the line changed?"""
    if not entry or (new := change(KeyFields.of(entry))) == KeyFields.of(entry):
        return False
    edit(System().path(crypttab.PATH), lambda text: crypttab.with_fields(text, entry, new))
    return True


def update_line(device: Device, is_root: bool) -> bool:
    """Make crypttab lead to the keys that the header has. Has that changed anything?"""
    volume = of(device, info.read(device.path).tokens, is_root)
    return edit_line(volume.entry, lambda old: fields(System(), volume, old))
