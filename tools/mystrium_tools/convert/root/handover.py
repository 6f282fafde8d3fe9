# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether the rest of the initramfs may have the root, and telling it where that is.

The root's partition holds                         The boot
-------------------------------------------------  ------------------------------------------
a plain ext4, or a volume that is not halfway      goes on
a stamp, or nothing known                          is held
a halfway volume that cryptsetup can open safely   goes on, unless a write failed in this boot
any other halfway volume                           is held

Should this process end without deciding, convert-boot goes by dialogue.HOLD and blkid.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...base.errors import Failure
from ...host import block, crypttab
from ...host.block import Device
from ...host.tree import read_text
from ...luks.disk import Disk
from ...luks.states import State
from .. import ext4
from ..volume_state import VolumeState, examine, is_stamped
from . import dialogue, tables
from .plan import Plan

CRYPTTAB, PARAMETERS = Path("/cryptroot/crypttab"), Path("/conf/param.conf")
LUKS = "crypto_LUKS"
BOOTS_UNITS = Path("/run/systemd/system")  # they outlast the initramfs, and overrule crypttab's
NOTHING_TO_OPEN = """[Unit]
Description=Nothing to unlock, since the root is decrypted
DefaultDependencies=no
[Service]
Type=oneshot
ExecStart=/bin/true
"""


def types_as_prepared(plan: Plan) -> tuple[str, ...]:
    """With such a type from blkid, the initramfs needs no help to open the root."""
    return ext4.TYPES if plan.was_plain else (LUKS,)


def changes_type(plan: Plan) -> bool:
    return plan.was_plain or plan.decrypts


@contextmanager
def writing(device: Device) -> Iterator[None]:
    """A failure in here, even SIGKILL, leaves dialogue.HOLD behind."""
    is_first = not dialogue.HOLD.exists()
    if is_first:
        dialogue.HOLD.write_text(f"The conversion of {device} has stopped partway.\n")
    try:
        yield
    except dialogue.Unanswered:  # each step asks before it writes
        if is_first:
            dialogue.HOLD.unlink()
        raise
    if is_first:
        dialogue.HOLD.unlink()


def obstacle(plan: Plan, device: Device) -> str | None:
    """What keeps the boot from going on, as a predicate of the device."""
    if is_stamped(device.path):
        return "is half changed: it holds neither a file system nor a volume until that is finished"
    if (content := block.probe(device.path).get("TYPE")) in ext4.TYPES and changes_type(plan):
        return None
    if content != LUKS:
        return f"holds {content or 'nothing that blkid knows'}, and not the root"
    if not (current := examine(device)).halfway:
        return None
    if why := _why_cryptsetup_cannot_open(plan, current):
        return f"is half converted, and {why}"
    return "is half converted, and the conversion has failed" if dialogue.HOLD.exists() else None


def _why_cryptsetup_cannot_open(plan: Plan, current: VolumeState) -> str | None:
    if current.state is State.HOTZONE:  # its recovery does not survive another power cut
        return "a step that was cut short must be redone first"
    entry = next((e for e in crypttab.read(CRYPTTAB) if e.name == plan.mapping), None)
    if not entry or current.state is State.WIPING:
        return None
    if entry.has("key-slot", "keyslot"):
        return "crypttab's key-slot= cannot open it until that is finished"
    has_tokens = any(token["keyslots"] for token in current.tokens)  # the converter's has none
    if has_tokens and (entry.key in crypttab.NO_KEY_FILE or entry.has("keyscript")):
        return "its tokens cannot open it until that is finished"
    return None


def release(plan: Plan, device: Device) -> None:
    """Let the boot go on, or raise Failure."""
    if dialogue.HOLD.exists():  # what is read below must outlast a power cut
        with Disk(device.path) as disk:
            disk.flush()
    if why := obstacle(plan, device):
        dialogue.HOLD.write_text(f"{device} {why}.\n")
        raise Failure(f"{device} {why}")
    _name_the_root(plan, device)
    dialogue.DONE.touch()


def _name_the_root(plan: Plan, device: Device) -> None:
    """By the kernel's name for it, since any other may lead to a copy."""
    root, table = str(device.path), read_text(CRYPTTAB)
    if block.probe(device.path).get("TYPE") == LUKS:
        table = tables.crypttab_with(table, plan.mapping, root, plan.key_fields)
        table = tables.crypttab_with_source(table, plan.mapping, root)
        root = f"/dev/mapper/{plan.mapping}"
    else:
        table = tables.crypttab_without(table, plan.mapping)
        if plan.decrypts:
            _forestall_unlocking(plan.mapping)
    CRYPTTAB.parent.mkdir(exist_ok=True)
    CRYPTTAB.write_bytes(os.fsencode(table))  # cryptroot-unlock takes an old one for too early
    if changes_type(plan):
        with PARAMETERS.open("a") as parameters:
            parameters.write(f"ROOT={shlex.quote(root)}\n")


def _forestall_unlocking(mapping: str) -> None:
    """The root's own crypttab names the volume until the finish, and systemd would wait for it.

    A masked unit would fail cryptsetup.target, and with that the other volumes.
    """
    escaped = re.sub(rb"^\.|[^\w:.]", lambda char: b"\\x%02x" % ord(char[0]), os.fsencode(mapping))
    BOOTS_UNITS.mkdir(parents=True, exist_ok=True)
    (BOOTS_UNITS / f"systemd-cryptsetup@{escaped.decode()}.service").write_text(NOTHING_TO_OPEN)
