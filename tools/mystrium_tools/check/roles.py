# SPDX-License-Identifier: GPL-2.0-only
"""What the system keeps on each volume, and so who has to open it."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from ..system import CONVERSION_PLAN, block, fstab
from ..system.loaders import U_BOOT, Loader
from ..system.tree import read_text
from .report import FAIL, NOTE, WARNING, Report
from .system import INITRAMFS_TOOLS, System
from .volumes import Volume, Volumes

PARTITION = re.compile(r"PART(UUID|LABEL)=.*|/dev/([shv]d|xvd|mmcblk|nvme).*")
DISKLESS = ("nfs", "nfs4", "ramfs", "rootfs", "tmpfs", "virtiofs", "9p")
MAX_OVERLAYS = 4


def mappings_below(system: System, source: str) -> set[str] | None:
    """The names of those that a field of fstab rests on. None if it cannot be traced."""
    names = {source.removeprefix("/dev/mapper/")} if source.startswith("/dev/mapper/") else set()
    if device := block.named(source, system.root, system.machine):
        stack = (below for member in block.members(device) for below in member.stack())
        return names | {below.mapping for below in stack if below.mapping}
    return set() if PARTITION.fullmatch(source) else None


def _below(system: System, volumes: Volumes, place: str, depth: int = 0) -> set[str] | None:
    """The same for what is, or will be, mounted at a place. Empty if nothing is."""
    planned = fstab.at(fstab.read(system.path("/etc/fstab")), place)
    present = fstab.at(system.mounts, system.root / place.lstrip("/"))
    answers: list[set[str] | None] = []
    for mount in filter(None, (planned, present)):
        name = mount.source.removeprefix("/dev/mapper/")
        if mount.type == "overlay":
            lower = re.search(r"(?:^|,)lowerdir=([^:,]*)", ",".join(mount.options))
            path = Path(lower[1] if lower else "/")
            path = "/" / path.relative_to(system.root) if path.is_relative_to(system.root) else path
            traced = depth < MAX_OVERLAYS and _below(system, volumes, str(path), depth + 1)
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
            answers.append({name} if name in (entry.name for entry in volumes.table) else None)
    known = [answer for answer in answers if answer is not None]
    return set().union(*known) if known or (not answers and place != "/") else None


def _resume_sources(system: System, arguments: str) -> Iterable[str]:
    """Unless it is told otherwise, initramfs-tools resumes from the largest swap area in use."""
    yield from re.findall(r"(?<!\S)resume=(\S+)", arguments)
    if (resume := system.initramfs_settings.get("RESUME") or "auto") != "auto":
        yield resume
    elif system.builder == INITRAMFS_TOOLS:
        swaps = read_text(system.machine / "proc/swaps")
        if areas := re.findall(r"(?m)^(/dev/\S+)\s+\S+\s+(\d+)", swaps):
            yield max(areas, key=lambda area: (int(area[1]), area[0]))[0]


def _is_beside_a_pool(system: System, volume: Volume) -> bool:
    """A root on ZFS cannot be traced, but a volume with its own file system is no part of it."""
    mounts = fstab.read(system.path("/etc/fstab")) + system.mounts
    tops = (fstab.at(mounts, place) for place in ("/", system.root))
    return any(top and top.type == "zfs" for top in tops) and any(
        mount.source.removeprefix("/dev/mapper/") in volume.names and mount.type != "zfs"
        for mount in mounts
    )


def assign(system: System, volumes: Volumes, arguments: str) -> None:
    root, usr = (_below(system, volumes, place) for place in ("/", "/usr"))
    resume = {
        name
        for source in _resume_sources(system, arguments)
        for name in mappings_below(system, source) or {source.removeprefix("/dev/mapper/")}
    }
    for volume in volumes.ours:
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
    system: System, volumes: Volumes, volume: Volume, loader: Loader | None, report: Report
) -> None:
    by_table = not loader or "cryptopts=" not in loader.arguments
    if volume.is_root and system.builder == INITRAMFS_TOOLS and by_table:
        _check_root(system, volume, report)
    has_own = fstab.at(fstab.read(system.path("/etc/fstab")), "/boot") or fstab.at(
        system.mounts, system.root / "boot"
    )
    if volume.names & (_below(system, volumes, "/boot" if has_own else "/") or set()):
        _check_boot(system, volume, loader, report)


def _check_root(system: System, volume: Volume, report: Report) -> None:
    """cryptsetup's hook looks up the names of the open mappings in crypttab."""
    name, device = shlex.quote(volume.name), shlex.quote(volume.place)
    if not volume.entry and not system.has(CONVERSION_PLAN):
        line = f'{name} "UUID=$(sudo cryptsetup luksUUID {device})" none luks'
        text = f"{volume.name}: the system is on it, but it is not in /etc/crypttab"
        add = f"(echo; echo {line}) | {system.sudo('tee -a /etc/crypttab')}"
        report.add(FAIL, text, add, "# then rebuild the initramfs as this check will tell you")
    elif (
        volume.entry
        and volume.opened
        and len(volume.names) > 1
        and not volume.entry.has("initramfs")
    ):
        other = volume.opened.name
        report.add(
            WARNING,
            f"{volume.name}: open as {other}, so an initramfs that is made now will not unlock it",
            "# before anything else, unmount it, and then:",
            f"sudo cryptsetup close {shlex.quote(other)} && sudo cryptsetup open {device} {name}",
        )


def _check_boot(system: System, volume: Volume, loader: Loader | None, report: Report) -> None:
    for grub in (name for name in ("grub", "grub2") if system.has(f"/boot/{name}/grub.cfg")):
        return report.add(
            FAIL,
            f"{volume.name}: holds /boot, and GRUB cannot unlock {volume.algorithms[0]}",
            "# move /boot to a spare partition PART of the disk DISK; this erases PART",
            system.sudo("mkfs.ext4 -L boot -d /boot PART"),
            system.sudo(
                r"sed -i -e '$a LABEL=boot /boot ext4 defaults 0 2' -e '\|\s/boot\s|d' /etc/fstab"
            ),
            system.sudo("mount LABEL=boot /boot  # and /boot/efi again, if there is one"),
            system.sudo(f"{grub}-install DISK", f"{grub}-mkconfig -o /boot/{grub}/grub.cfg"),
        )
    # A tree that is not mounted is a copy, and does not show where its /boot came from.
    if loader and loader.kind == U_BOOT and fstab.at(system.mounts, system.root):
        text = f"{volume.name}: holds /boot, and U-Boot cannot read an encrypted partition"
        return report.add(FAIL, text, "# move /boot to an unencrypted first partition")
    text = f"{volume.name}: holds /boot, so the boot loader must take its kernel from elsewhere"
    return report.add(NOTE, text)
