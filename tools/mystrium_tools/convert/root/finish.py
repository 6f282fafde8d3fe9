# SPDX-License-Identifier: GPL-2.0-only
"""Once the system is up again: make its files say what the root now is, and disarm the boot."""

import os
from collections.abc import Callable
from pathlib import Path

from ... import files
from ...system import CONVERSION_PLAN, CannotTell, block, crypttab, initramfs, loaders, modules
from ...system.block import Device
from ...system.initramfs import Initramfs
from ...system.loaders import Boot, Loader
from ...system.tree import read_text
from .. import CIPHERS, Refusal, backups, devices, ext4
from ..backups import Backups
from ..job import Job
from ..subject import Subject, examine
from ..user import User
from . import (
    cloud_init,
    console,
    disks,
    header_backup,
    hibernation,
    images,
    requirements,
    swap,
    tables,
)
from . import plan as plans
from .plan import Plan

ROOT = Path("/")
NOT_CONVERTED = "The root was not converted, and its files are as they were."


def edit(path: Path, change: Callable[[str], str]) -> None:
    if (text := change(read_text(path))) != read_text(path):
        files.replace(path, os.fsencode(text))


def name_the_volume(plan: Plan, device: Device, boots: list[Boot]) -> None:
    source, uuid = f"/dev/mapper/{plan.mapping}", f"UUID={block.probe(device.path)['UUID']}"
    edit(Path("/etc/crypttab"), lambda text: tables.crypttab_with(text, plan.mapping, uuid))
    edit(Path("/etc/fstab"), lambda text: tables.fstab_with_root(text, source))
    for boot in boots:
        if boot.cmdline:
            edit(boot.cmdline, lambda text: tables.cmdline_with_root(text, source))
        elif not boot.root_argument.startswith("UUID="):  # the file system's, which is as it was
            devices.run("update-grub")


def verify(plan: Plan, subject: Subject, boot: Boot, image: Initramfs) -> None:
    entries = crypttab.parse(image.text("cryptroot/crypttab"))
    present = image.modules(boot.release).keys() | modules.Tree(ROOT, boot.release).built_in
    needed = {c.modules[0] for c in CIPHERS.values() if c.spelling == subject.spelling}
    if plan.mapping not in (entry.name for entry in entries) or not needed <= present:
        raise Refusal("a new initramfs would not open the root, so the old one stays")


def is_armed(release: str) -> bool:
    image = Path(f"/boot/initrd.img-{release}")
    try:
        return image.exists() and CONVERSION_PLAN in initramfs.read([image]).sizes
    except CannotTell:
        return True


def disarm(loader: Loader, user: User, verify: Callable[[Boot, Initramfs], None]) -> None:
    """Any image that was built since the preparation would convert the root, with no finish."""
    os.environ[images.WITHOUT_CONVERTER] = "1"
    images.rebuild(loader, user, verify)
    for release in filter(is_armed, loader.other_releases):
        devices.run("update-initramfs", "-u", "-k", release)


def finish_volume(plan: Plan, device: Device, loader: Loader, user: User) -> None:
    if plan.was_plain:  # even halfway, so that no other initramfs gives the partition to fsck
        name_the_volume(plan, device, loader.boots)
    if (subject := examine(device, mounted=True)).halfway:
        raise Refusal("the root is only half converted: reboot, and give the passphrase")
    boot_folder, cipher = Path(plan.boot_folder), CIPHERS[plan.wishes.to]
    converted = Job(device, plan.wishes, Backups(boot_folder), user).is_done(subject)
    backup = header_backup.move(device, boot_folder, plan.backup_dir, user)
    cloud_init.finish(boot_folder, user)
    swap.finish(boot_folder, user, plan.swap_uuids)
    if converted and plan.wishes.to != "mystrium":  # MODULES=dep misses parts of Adiantum
        edit(Path("/etc/initramfs-tools/modules"), lambda t: tables.modules_with(t, cipher.modules))
    disarm(loader, user, lambda boot, image: verify(plan, subject, boot, image))
    for release in loader.other_releases if converted else ():  # for a menu, or another board
        devices.run("update-initramfs", "-u", "-k", release, good=(0, 1))
    if converted:
        user.say(f"The root is on {cipher.spelling}.")
    else:
        user.say(NOT_CONVERTED, read_text(console.TRANSCRIPT))
    user.say(f"Copy {backup} to a safe place, off this disk.", backups.LIMITS)


def call_off(plan: Plan, device: Device, loader: Loader, user: User) -> None:
    boot_folder = Path(plan.boot_folder)
    is_shared = block.holding(boot_folder)[0].disk != device.disk
    if is_shared and not disks.is_planned(device, plan.hardware):
        raise Refusal(
            f"{device.path} is not on the disk that was prepared, which may be half converted and "
            f"needs {boot_folder} as it is. Attach that disk instead, and reboot; or, to convert "
            "this one, run: sudo mystrium-convert --root"
        )
    header_backup.erase(boot_folder, plan.wishes.uuid)
    disarm(loader, user, lambda boot, image: None)
    user.say(NOT_CONVERTED, read_text(console.TRANSCRIPT))


def run(user: User) -> None:
    """Each step can be repeated, and the plan goes last."""
    if not plans.PATH.exists():
        return
    hibernation.forbid()
    plan = plans.load()
    requirements.refuse_running_overlay()
    device, loader = disks.confirm_running(plan), loaders.find(ROOT, ROOT)
    if (content := block.probe(device.path).get("TYPE")) in ext4.TYPES:
        call_off(plan, device, loader, user)
    elif content == "crypto_LUKS":
        finish_volume(plan, device, loader, user)
    else:
        raise Refusal(f"blkid finds neither ext4 nor LUKS on {device.path}: reboot, to go on")
    plans.remove()
    hibernation.allow()
