# SPDX-License-Identifier: GPL-2.0-or-later
"""Which swap a root's conversion must encrypt, and whether it can. swap_volume.py does that."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...base import MIB, files
from ...base.errors import Failure, explain
from ...base.user import User
from ...host import block, crypttab, swap_areas
from ...host.block import Device
from ...host.tree import read_text, shell_settings
from ...verdict.crypttab_lines import GENERATOR
from . import disks, hibernation, swap_volume
from .hibernation import SYSTEMD
from .swap_volume import CRYPTTAB, FSTAB, KEYS, MIN_SIZE, Record, fstab_lines

GPT_SWAP, GPT_NO_AUTO = "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f", 1 << 63
GPT_SEARCH_OFF = re.compile(r"(?<!\S)systemd\.(gpt[_-]auto|swap)=(0|no|off|false)(?!\S)")
NEXT_TIME = "stays unencrypted. To encrypt it, run: sudo mystrium convert --root"


def describe() -> list[str]:
    for source in (*(mount.source for mount in fstab_lines()), *swap_areas.active()):
        _check_indirect(source)
    hibernation.check_resume_from_root()
    lines = []
    for device in (partitions := _plain_partitions()):
        _check_partition(device)
        if device not in _configured():
            raise Failure(
                f"{device} is in use as swap, but would not be found after the reboot. Add "
                f'this line to {FSTAB}: "UUID={block.probe(device.path)["UUID"]} none swap sw 0 0"'
            )
        size = device.size // MIB
        lines.append(f"- Overwrite the swap on {device} ({size} MiB), and encrypt it too.")
    if partitions and not hibernation.resumes_elsewhere(partitions):
        lines.append("- Turn hibernation off, since the boot could not resume from that swap.")
    return lines + list(_unusable_lines())


def plain_uuids() -> list[str]:
    return [block.probe(device.path).get("UUID", "") for device in _plain_partitions()]


def _as_planned(planned: list[str] | None, user: User) -> list[Device]:
    """After a reboot, a name in fstab may lead to another disk's swap, or to none."""
    if planned is None:
        return _plain_partitions()
    found = dict(zip(plain_uuids(), _plain_partitions(), strict=True))
    for uuid in found.keys() - planned:
        user.say(f"The swap on {found[uuid].path} is not in the plan, and {NEXT_TIME}")
    for uuid in set(planned) - found.keys():
        if not any(_is_encrypted(list(device.stack())) for device in block.bearers(f"UUID={uuid}")):
            user.say(f"The swap with UUID={uuid} is not attached or not in use, and {NEXT_TIME}")
    return [device for uuid, device in found.items() if uuid in planned]


def finish(user: User, planned: list[str] | None = None) -> None:
    """A plan of version 1 names no UUIDs, and stands for all the swap."""
    try:
        for path in sorted(KEYS.glob("*.json")):
            swap_volume.encrypt(Record.load(path), user)
        partitions = [device for device in _as_planned(planned, user) if _is_ready(device, user)]
        if partitions and not hibernation.resumes_elsewhere(partitions):
            hibernation.turn_off()
        for device in partitions:
            swap_volume.encrypt(swap_volume.begin(device), user)
        for leftover in (*KEYS.glob("*.header"), *KEYS.glob(f"*{files.DRAFT_SUFFIX}")):
            leftover.unlink()
    except OSError as error:
        raise Failure(
            f"cannot encrypt the swap: {explain(error)}. Mend that, and reboot to try again"
        ) from error


def _found_by_gpt_type() -> list[str]:
    """As systemd-gpt-auto-generator does. A partition that it passes over is not this system's."""
    if fstab_lines() or GPT_SEARCH_OFF.search(read_text(Path("/proc/cmdline"))):
        return []
    numbers = disks.running_root().sysfs.resolve().parent.glob("*/partition")
    for number in sorted(numbers, key=lambda path: int(read_text(path))):
        tags = block.probe(path := Device(block.LIVE, number.parent.name).path)
        is_auto = not int(tags.get("PART_ENTRY_FLAGS", "0"), 16) & GPT_NO_AUTO
        if tags.get("PART_ENTRY_TYPE") == GPT_SWAP and is_auto:
            return [str(path)]
    return []


def _configured() -> list[Device]:
    """The devices that every boot may swap on."""
    units = (shell_settings(unit).get("What", "") for unit in SYSTEMD.glob("system/*.swap"))
    sources = *(mount.source for mount in fstab_lines()), *units, *_found_by_gpt_type()
    return [device for device in map(block.named, sources) if device]


def _is_encrypted(stack: list[Device]) -> bool:
    return any(
        layer.attribute("dm/uuid").startswith(("CRYPT-LUKS", "CRYPT-PLAIN")) for layer in stack
    )


def _plain_partitions() -> list[Device]:
    """Only what holds swap now: a stale line of fstab may name a partition with files."""
    return [
        device
        for device in dict.fromkeys(
            (*_configured(), *filter(None, map(block.named, swap_areas.active())))
        )
        if not device.name.startswith(("zram", "loop")) and not _is_encrypted(list(device.stack()))
        if block.probe(device.path).get("TYPE") in ("swap", "swsuspend")
    ]


def _unusable_lines() -> Iterator[str]:
    closed = {f"/dev/mapper/{entry.name}" for entry in crypttab.read(CRYPTTAB)}
    for mount in fstab_lines():
        if mount.source in closed or mount.source.startswith("/dev/zram"):
            continue
        path = block.find(mount.source)
        if not path or block.probe(path).get("TYPE") not in ("swap", "swsuspend"):
            yield (
                f"- Leave line {mount.line} of {FSTAB} alone: {mount.source!r} is no swap that is "
                "attached, so it is not encrypted."
            )


def _check_indirect(source: str) -> None:
    """Swap that reaches a disk through a file, a loop device or zram's writeback."""
    if device := block.named(source):
        below = device.attribute("loop/backing_file") or device.attribute("backing_dev")
        if not (backing := block.named(below)) or backing.name.startswith("loop"):
            return _check_indirect(below)
        stack = list(backing.stack())
    else:
        stack = block.holding(file) if (file := block.find(source)) else []
    if stack and disks.running_root() not in stack and not _is_encrypted(stack):
        raise Failure(
            f"the swap {source} is on {stack[0].path}, which stays unencrypted. Turn it off, "
            "overwrite what it held with shred, and use a swap file in the root instead"
        )
    return None


def _check_partition(device: Device) -> None:
    tags, drop = block.probe(device.path), f"or turn it off and take it out of {FSTAB}"
    if tags["TYPE"] == "swsuspend":
        raise Failure(f"{device} holds a hibernated system: resume that, and shut it down")
    if "UUID" not in tags or len(block.bearers(f"UUID={tags['UUID']}")) > 1:
        raise Failure(
            f"the swap on {device} has no UUID of its own: unplug any copy of that disk, or "
            "give it one with swaplabel -U"
        )
    if any(device.sysfs.glob("*/partition")):
        raise Failure(f"the swap disk {device} has partitions too: delete those, {drop}")
    if device.size < MIN_SIZE:
        raise Failure(f"the swap on {device} is under {MIN_SIZE // MIB} MiB: grow it, {drop}")
    if not Path(GENERATOR).exists():
        raise Failure(
            f"the boot could not open the swap on {device} once it is encrypted. "
            "First: sudo apt install systemd-cryptsetup"
        )
    hibernation.refuse_if_it_needs(device)


def _is_ready(device: Device, user: User) -> bool:
    """An obstacle that is new since the plan is no reason to leave the root's job unfinished."""
    try:
        _check_partition(device)
    except Failure as error:
        user.say(f"The swap on {device} stays unencrypted: {error}")
        return False
    return True
