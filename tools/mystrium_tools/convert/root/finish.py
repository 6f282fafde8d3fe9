# SPDX-License-Identifier: GPL-2.0-only
"""Once the system is up again: make its files say what the root now is, and disarm the boot."""

import os
from collections.abc import Callable
from pathlib import Path

from ... import files
from ...system import block, crypttab, loaders, modules
from ...system.initramfs import Initramfs
from ...system.loaders import Boot
from ...system.tree import read_text
from .. import CIPHERS, Refusal, backups, devices
from ..backups import Backups
from ..subject import PLAIN, Subject, examine
from ..user import User
from . import console, images, tables
from . import plan as plans
from .plan import Plan

ROOT = Path("/")


def edit(path: Path, change: Callable[[str], str]) -> None:
    if (text := change(read_text(path))) != read_text(path):
        files.replace(path, os.fsencode(text))


def name_the_volume(plan: Plan, subject: Subject, boots: list[Boot]) -> None:
    source, uuid = f"/dev/mapper/{plan.mapping}", block.probe(subject.device.path)["UUID"]
    edit(Path("/etc/crypttab"), lambda text: tables.crypttab_with(text, plan.mapping, uuid))
    edit(Path("/etc/fstab"), lambda text: tables.fstab_with_root(text, source))
    for boot in boots:
        if boot.cmdline:
            edit(boot.cmdline, lambda text: tables.cmdline_with_root(text, source))
        elif not boot.root_argument.startswith("UUID="):  # the file system's, which is as it was
            devices.run("update-grub")


def verify(plan: Plan, subject: Subject, boot: Boot, image: Initramfs) -> None:
    if subject.kind == PLAIN:
        return
    entries = crypttab.parse(image.text("cryptroot/crypttab"))
    present = image.modules(boot.release).keys() | modules.Tree(ROOT, boot.release).built_in
    needed = {c.modules[0] for c in CIPHERS.values() if c.spelling == subject.spelling}
    if plan.mapping not in (entry.name for entry in entries) or not needed <= present:
        raise Refusal("a new initramfs would not open the root, so the old one stays")


def run(user: User) -> None:
    if not plans.PATH.exists():
        return
    plan = plans.load()
    if not (device := block.named(plan.device)):
        raise Refusal(f"cannot find {plan.device}")
    subject, cipher = examine(device, mounted=True), CIPHERS[plan.wishes.to]
    if subject.halfway:
        plans.forbid_hibernation()
        raise Refusal("the root is only half converted: reboot, and give the passphrase")
    loader = loaders.find(ROOT, ROOT)
    if subject.kind != PLAIN and plan.was_plain:
        name_the_volume(plan, subject, loader.boots)
    if converted := subject.spelling == cipher.spelling:
        backup = Backups(Path(plan.boot_folder, plans.FOLDER)).save(device.path)
    if converted and plan.wishes.to != "mystrium":  # MODULES=dep misses parts of Adiantum
        edit(Path("/etc/initramfs-tools/modules"), lambda t: tables.modules_with(t, cipher.modules))

    os.environ[images.WITHOUT_CONVERTER] = "1"
    images.rebuild(loader, user, lambda boot, image: verify(plan, subject, boot, image))
    for release in loader.other_releases if converted else ():  # for a menu, or another board
        devices.run("update-initramfs", "-u", "-k", release, good=(0, 1))
    plans.remove()
    if converted:
        user.say(f"The root is on {cipher.spelling}. Move {backup} off this disk.", backups.LIMITS)
    else:
        user.say("The root was not converted, and is as it was.", read_text(console.TRANSCRIPT))
