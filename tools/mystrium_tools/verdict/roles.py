# SPDX-License-Identifier: GPL-2.0-or-later
"""What the system keeps on each volume, and so who has to open it."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import builders
from ..base.findings import FAIL, WARNING, Finding, finding
from ..host import CONVERSION_PLAN, block, fstab, swap_areas
from ..host.system import System
from ..loaders import Loader
from .volumes import Survey, Volume

PARTITION = re.compile(r"PART(UUID|LABEL)=.*|/dev/([shv]d|xvd|mmcblk|nvme).*")
DISKLESS = ("nfs", "nfs4", "ramfs", "rootfs", "tmpfs", "virtiofs", "9p")
MAX_OVERLAYS = 4


def mappings_below(system: System, source: str) -> set[str] | None:
    """The names of the mappings that a field of fstab rests on. None if it cannot be traced."""
    names = {source.removeprefix("/dev/mapper/")} if source.startswith("/dev/mapper/") else set()
    if device := system.device(source):
        stack = (below for member in block.members(device) for below in member.stack())
        return names | {below.mapping for below in stack if below.mapping}
    return set() if PARTITION.fullmatch(source) else None


def _below(system: System, survey: Survey, place: str, depth: int = 0) -> set[str] | None:
    """The mappings below what is, or will be, mounted at a place. Empty if nothing is."""
    planned, present = system.planned_mount(place), system.present_mount(place)
    answers: list[set[str] | None] = []
    for mount in filter(None, (planned, present)):
        name = mount.source.removeprefix("/dev/mapper/")
        if mount.type == "overlay":
            lower = re.search(r"(?:^|,)lowerdir=([^:,]*)", ",".join(mount.options))
            path = Path(lower[1] if lower else "/")
            path = "/" / path.relative_to(system.root) if path.is_relative_to(system.root) else path
            traced = depth < MAX_OVERLAYS and _below(system, survey, str(path), depth + 1)
            answers.append(traced or None)
        elif mount.type in DISKLESS:
            answers.append(set())
        elif (names := mappings_below(system, mount.source)) is not None:
            answers.append(names)
        elif (
            mount is present and system.root == block.LIVE and (stack := block.holding(Path(place)))
        ):
            answers.append({device.mapping for device in stack})  # /dev/root
        else:
            answers.append({name} if name in (entry.name for entry in survey.crypttab) else None)
    known = [answer for answer in answers if answer is not None]
    return set().union(*known) if known or (not answers and place != "/") else None


def _resume_sources(system: System, arguments: str) -> Iterable[str]:
    yield from re.findall(r"(?<!\S)resume=(\S+)", arguments)
    if (source := builders.find(system).resume_source()) != "auto":
        yield source
    elif areas := [a for a in swap_areas.active(system.machine).items() if a[0][:5] == "/dev/"]:
        yield max(areas, key=lambda area: (area[1], area[0]))[0]


def _is_beside_a_pool(system: System, volume: Volume) -> bool:
    """A root on ZFS cannot be traced, but a volume with its own file system is no part of it."""
    mounts = fstab.read(system.path("/etc/fstab")) + fstab.read(system.machine / "proc/mounts")
    tops = (fstab.at(mounts, place) for place in ("/", system.root))
    return any(top and top.type == "zfs" for top in tops) and any(
        mount.source.removeprefix("/dev/mapper/") in volume.names and mount.type != "zfs"
        for mount in mounts
    )


def assign(system: System, survey: Survey, arguments: str) -> None:
    root, usr = (_below(system, survey, place) for place in ("/", "/usr"))
    resume = {
        name
        for source in _resume_sources(system, arguments)
        for name in mappings_below(system, source) or {source.removeprefix("/dev/mapper/")}
    }
    for volume in survey.ours:
        flagged = volume.entry.has if volume.entry else lambda *_: False
        volume.is_root = bool(volume.names & ((root or set()) | (usr or set())))
        volume.is_usr_alone = volume.is_root and not volume.names & (root or set())
        volume.is_resumed_from = bool(volume.entry and volume.names & resume) and not flagged(
            "swap"
        )
        if volume.is_root or volume.is_resumed_from or flagged("initramfs", "x-initrd.attach"):
            volume.is_early = True
        elif (root is None or usr is None) and not flagged("swap", "tmp"):
            volume.is_early = False if _is_beside_a_pool(system, volume) else None


def check(
    system: System, survey: Survey, volume: Volume, loader: Loader | None
) -> Iterator[Finding]:
    """Their texts follow the volume's name."""
    by_table = not loader or "cryptopts=" not in loader.arguments
    if volume.is_root and builders.find(system).copies_crypttab and by_table:
        yield from _check_root(system, volume)
    place = "/boot" if system.planned_mount("/boot") or system.present_mount("/boot") else "/"
    if loader and volume.names & (_below(system, survey, place) or set()):
        yield loader.with_boot_encrypted(volume.algorithms[0])


def _check_root(system: System, volume: Volume) -> Iterator[Finding]:
    """cryptsetup's hook looks up the names of the open mappings in crypttab."""
    name, device, entry = shlex.quote(volume.name), shlex.quote(volume.place), volume.entry
    if not entry and not system.has(CONVERSION_PLAN):
        line = f'{name} "UUID=$(sudo cryptsetup luksUUID {device})" none luks'
        add = f"(echo; echo {line}) | {system.sudo('tee -a /etc/crypttab')}"
        then = "# then rebuild the initramfs as this check will tell you"
        yield finding(FAIL, "the system is on it, but it is not in /etc/crypttab", add, then)
    elif entry and not entry.has("initramfs"):
        for other in volume.names - {volume.name}:
            yield finding(
                WARNING,
                f"open as {other}, so an initramfs that is made now will not unlock it",
                "# before anything else, unmount it, and then:",
                f"sudo cryptsetup close {shlex.quote(other)}",
                f"sudo cryptsetup open {device} {name}",
            )
