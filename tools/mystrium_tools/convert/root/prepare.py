# SPDX-License-Identifier: GPL-2.0-only
"""On the running system: check everything, and arm the next boot."""

import argparse
import re
import uuid
from dataclasses import replace
from pathlib import Path

from ...system import CONVERSION_PLAN, block, crypttab, fstab, loaders, modules
from ...system.block import Device
from ...system.initramfs import Initramfs
from ...system.loaders import Boot, Loader
from ...system.tree import read_text
from .. import CIPHERS, MIB, Refusal, backups, passphrases, redo
from ..backups import Backups
from ..job import Job, Wishes
from ..passphrases import KeyFiles
from ..start import Goal
from ..subject import PLAIN, Subject
from ..user import User
from . import images, kit, tables, unlocking
from . import plan as plans
from .plan import Plan

ROOT = Path("/")
SPARE = 56 * MIB  # for the header's backups and the redo file
UNDER_WAY = "The conversion is under way. Reboot to finish it."
REQUIRED = {
    "/run/systemd/system": "this needs a system that runs systemd",
    "/usr/sbin/mkinitramfs": "this needs initramfs-tools; dracut and mkinitcpio will not do",
    "/usr/share/initramfs-tools/hooks/cryptroot": "first: sudo apt install cryptsetup-initramfs",
    "/usr/share/initramfs-tools/hooks/mystrium-convert": "first install Mystrium's tools",
}


def find_device() -> Device:
    """The partition with the root, or the one with the volume that the root lies in."""
    stack = block.holding(ROOT)
    if not stack:
        raise Refusal(f"the root is {block.mount_of(ROOT).type}, and not on a disk of its own")
    volumes = [
        upper
        for upper in stack
        if upper.attribute("dm/uuid").startswith("CRYPT-") and upper.mapping
    ]
    device = list(volumes[0].stack())[1] if len(volumes) == 1 else stack[0]
    if len(volumes) > 1 or not device.attribute("partition"):
        raise Refusal("the root must be a partition, or lie in one LUKS volume that is a partition")
    return device


def stable_name(device: Device) -> str:
    source = f"PARTUUID={block.probe(device.path).get('PART_ENTRY_UUID')}"
    if block.blkid("-odevice", "-c/dev/null", "-t", source).split() != [str(device.path)]:
        raise Refusal(f"{device.path} has no PARTUUID of its own: unplug any copy of this disk")
    return source


def check_loader(loader: Loader, wishes: Wishes, device: Device) -> fstab.Mount:
    """Return the partition that it reads."""
    if loader.kind not in (loaders.PI, loaders.GRUB):
        raise Refusal("this knows how a Raspberry Pi and GRUB boot, and this system has neither")
    mount = block.mount_of(loader.folder)
    below = block.holding(loader.folder)
    if mount.target != str(loader.folder) or device in below or not below[0].attribute("partition"):
        raise Refusal(f"{loader.folder} must be an unencrypted partition of its own")
    if "ro" in mount.options:
        raise Refusal(f"first: sudo mount -o remount,rw {loader.folder}")
    if loader.is_fallback:
        raise Refusal("the next boot starts the kept kernel: see sudo mystrium-check")
    for boot in loader.boots:
        if not boot.initramfs:
            raise Refusal(f"{boot.kernel} boots without an initramfs: see sudo mystrium-check")
        if not boot.root_argument or "cryptopts=" in boot.arguments:
            raise Refusal("the kernel's arguments must have root=, and no cryptopts=")
        known = modules.Tree(ROOT, boot.release)
        if wishes.to == "mystrium" and not known.has("mystrium"):
            raise Refusal(
                f"Mystrium is not built for Linux {boot.release}: see sudo mystrium-check"
            )
    return mount


def make_plan(subject: Subject, wishes: Wishes, boot: fstab.Mount) -> Plan:
    entries = crypttab.read(Path("/etc/crypttab"))
    if subject.top:
        mapping = subject.top.mapping
        if not (entry := next((e for e in entries if e.name == mapping), None)):
            raise Refusal(f"/etc/crypttab has no line for {mapping}: see sudo mystrium-check")
        unasked = entry.key not in crypttab.NO_KEY_FILE or entry.has("keyscript")
    else:
        taken = {entry.name for entry in entries} | {d.mapping for d in block.mappings()}
        names = (f"root{number or ''}" for number in range(len(taken) + 1))
        mapping, unasked = next(name for name in names if name not in taken), False
        if read_text(Path("/etc/crypttab")).startswith("\ufeff"):
            raise Refusal("/etc/crypttab starts with a byte order mark, which the boot misreads")
        wishes = replace(wishes, uuid=str(uuid.uuid4()))
    names_ = stable_name(subject.device), stable_name(block.holding(Path(boot.target))[0])
    was_plain = subject.kind == PLAIN
    return Plan(names_[0], mapping, was_plain, unasked, names_[1], boot.type, boot.target, wishes)


def verify(plan: Plan, boot: Boot, image: Initramfs) -> None:
    wanted = {"dm_crypt", "dm_snapshot", "loop", CIPHERS[plan.wishes.to].modules[0]}
    missing = (
        wanted - image.modules(boot.release).keys() - modules.Tree(ROOT, boot.release).built_in
    )
    programs = ("cryptsetup", "askpass", "mystrium-convert-root")
    missing |= {name for name in programs if not image.has_program(name)}
    if not re.search(r"(?s)/mystrium-convert .*/cryptroot ", image.text(images.BOOT_ORDER)):
        missing.add("the script that starts the converter")
    missing |= {CONVERSION_PLAN} - image.sizes.keys()
    names = {entry.name for entry in crypttab.parse(image.text("cryptroot/crypttab"))}
    if not plan.was_plain and plan.mapping not in names:
        missing.add(f"the crypttab line of {plan.mapping}")
    if missing:
        raise Refusal(f"the new initramfs lacks {', '.join(sorted(missing))}")
    unlocking.check_image(image)


def check_keys(plan: Plan, subject: Subject, goal: Goal) -> None:
    """The converter can only ask, and Debian's script never asks in place of a key file."""
    if plan.opens_unasked and (lost := Job.lost_slots(subject, goal)):
        raise Refusal(
            f"the boot opens the root by a key file or a keyscript, and may need "
            f"{passphrases.name_slots(lost)}: give --key-file, or first use cryptsetup luksKillSlot"
        )
    if goal.passphrases and not any(map(passphrases.can_be_typed, goal.passphrases.values())):
        raise Refusal("the next boot asks for a passphrase: add one with cryptsetup luksAddKey")


def describe_boot(plan: Plan, boot: Boot, ways: list[str]) -> list[str]:
    asked = "for a new passphrase, twice," if plan.was_plain else "for a passphrase,"
    lines = ["- Put the converter in the initramfs now, and move the data during the next boot."]
    if plan.was_plain:
        lines.append(f"- Then name /dev/mapper/{plan.mapping} in crypttab, fstab and cmdline.txt.")
    if plan.was_plain and boot.cmdline and tables.SPLASH.search(boot.arguments):
        lines.append("- Take splash out of cmdline.txt, since its picture can hide the question.")
    later = "" if plan.opens_unasked else " and every boot after it asks to unlock the root"
    lines += [f"That boot asks {asked if later else asked.rstrip(',')}{later}:"]
    lines += [f"  * {way}" for way in ways]
    if plan.was_plain:
        minutes = plans.PATIENCE // 60
        lines.append(f"If it gets no passphrase in {minutes} minutes, it calls all this off.")
        lines.append("Flash memory may keep old, unencrypted copies of what is on it today.")
    if "partition" in re.sub(r"/dev/(zram|dm-).*", "", read_text(Path("/proc/swaps"))):
        lines.append("Your swap partition stays unencrypted.")
    return lines


def run(wishes: Wishes, key_files: KeyFiles, user: User, options: argparse.Namespace) -> None:
    for path, why in REQUIRED.items():
        if not Path(path).exists():
            raise Refusal(why)
    device, loader = find_device(), loaders.find(ROOT, ROOT)
    partition = check_loader(loader, wishes, device)
    job = Job(device, wishes, Backups(loader.folder / plans.FOLDER), user, key_files)
    if redo.pending(device.path):
        return user.say(UNDER_WAY)
    subject = job.examine(mounted=True)
    if plans.PATH.exists() and job.is_begun(subject):
        return user.say(UNDER_WAY)
    if job.is_done(subject):
        return user.say(f"The root is on {subject.spelling} already.")
    if key_files and subject.kind == PLAIN:
        raise Refusal("the passphrase is chosen at boot, with the keyboard that will unlock it")
    ways = unlocking.ways(loader.boots[0], options.console)
    plan, kit_files = make_plan(subject, wishes, partition), kit.find(options.kit)
    begin_now = subject.kind != PLAIN and not subject.halfway
    goal = job.prepare(subject, ask=begin_now and (not options.dry_run or bool(key_files)))
    check_keys(plan, subject, goal)
    at_boot = describe_boot(plan, loader.boots[0], ways)
    user.say("The plan:", *job.describe(subject, goal), *at_boot, backups.DATA_FIRST)
    if not kit_files:
        user.say(kit.MISSING)
    if options.dry_run:
        return None
    if not options.yes:
        user.confirm()
    elif not options.drop_keyslots:
        job.refuse_to_lose_slots(subject, goal)
    offer = f"Type yes to put the rescue kit in {loader.folder / kit.FOLDER} too: "
    if kit_files and (options.kit or (not options.yes and user.agrees(offer))):
        kit.copy(kit_files, loader.folder, SPARE)
        user.say(f"The rescue kit is in {loader.folder / kit.FOLDER}.", kit.WARNING)

    plans.forbid_hibernation()
    with plan.on_trial():
        images.rebuild(loader, user, lambda boot, image: verify(plan, boot, image), SPARE)
    if begin_now:
        job.begin(subject, goal)
    return user.say("Ready. To convert the root, run: sudo reboot")
