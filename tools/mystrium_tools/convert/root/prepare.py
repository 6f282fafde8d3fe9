# SPDX-License-Identifier: GPL-2.0-only
"""On the running system: check everything, and arm the next boot."""

import argparse
import re
import uuid
from dataclasses import replace
from pathlib import Path

from ...luks.draft import TargetFormat
from ...system import CONVERSION_PLAN, CannotTell, block, crypttab, fstab, loaders, modules
from ...system.hardware import Hardware
from ...system.initramfs import Initramfs
from ...system.loaders import Boot, Loader
from ...system.tree import read_text
from .. import CIPHERS, MIB, Refusal, backups, passphrases
from ..backups import Backups
from ..job import Job, Wishes
from ..passphrases import KeyFiles
from ..subject import PLAIN, Subject, examine, is_stamped
from ..user import User
from . import (
    cloud_init,
    disks,
    header_backup,
    hibernation,
    images,
    kit,
    leftovers,
    requirements,
    rollback,
    swap,
    tables,
    unlocking,
)
from . import plan as plans
from .plan import Plan
from .rollback import Rollback

ROOT = Path("/")
SPARE = 56 * MIB  # for the header's backups
UNDER_WAY = "The conversion is under way. Reboot to finish it."


def make_plan(subject: Subject, wishes: Wishes, boot: fstab.Mount, backup_dir: Path | None) -> Plan:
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
    if backup_dir:
        header_backup.check_folder(backup_dir := backup_dir.absolute())
    boot_partition = block.holding(Path(boot.target))[0]
    return Plan(
        device=disks.unique_name(subject.device),
        mapping=mapping,
        was_plain=subject.kind == PLAIN,
        opens_unasked=unasked,
        boot_device=disks.unique_name(boot_partition),
        boot_type=boot.type,
        boot_folder=boot.target,
        wishes=wishes,
        hardware=Hardware.of(subject.device),
        boot_hardware=Hardware.of(boot_partition),
        backup_dir=str(backup_dir) if backup_dir else None,
        swap_uuids=swap.plain_uuids(),
    )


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


def check_keys(plan: Plan, subject: Subject, target: TargetFormat) -> None:
    """The converter can only ask, and Debian's script never asks in place of a key file."""
    if plan.opens_unasked and (lost := Job.lost_slots(subject, target)):
        raise Refusal(
            f"the boot opens the root by a key file or a keyscript, and may need "
            f"{passphrases.name_slots(lost)}: give --key-file, or first use cryptsetup luksKillSlot"
        )
    if target.passphrases and not any(map(passphrases.can_be_typed, target.passphrases.values())):
        raise Refusal("the next boot asks for a passphrase: add one with cryptsetup luksAddKey")


def describe_boot(plan: Plan, boot: Boot, at_finish: list[str], ways: list[str]) -> list[str]:
    asked = "for a new passphrase, twice," if plan.was_plain else "for a passphrase,"
    lines = ["- Put the converter in the initramfs now, and move the data during the next boot."]
    if plan.was_plain:
        places = "crypttab, fstab and cmdline.txt" if boot.cmdline else "crypttab and fstab"
        lines.append(f"- Then name /dev/mapper/{plan.mapping} in {places}.")
    if plan.was_plain and boot.cmdline and tables.SPLASH.search(boot.arguments):
        lines.append("- Take splash out of cmdline.txt, since its picture can hide the question.")
    lines += at_finish
    later = "" if plan.opens_unasked else " and every boot after it asks to unlock the root"
    lines += [f"That boot asks {asked if later else asked.rstrip(',')}{later}:"]
    lines += [f"  * {way}" for way in ways]
    if plan.was_plain:
        minutes = plans.PATIENCE // 60
        lines.append(f"If it gets no passphrase in {minutes} minutes, it calls all this off.")
        lines.append("Flash memory may keep old, unencrypted copies of what is on it today.")
    return lines


def describe_finish(plan: Plan, subject: Subject) -> list[str]:
    folder = plan.backup_dir or header_backup.default_folder(subject.device)
    boot_folder = Path(plan.boot_folder)
    return [
        f"- Move the header's backup to {folder}, and overwrite the one in {boot_folder}.",
        *cloud_init.describe(boot_folder),
        *swap.describe(boot_folder),
    ]


def has_header_changed(before: Subject) -> bool:
    """True also if that cannot be told."""
    try:
        if is_stamped(before.device.path):
            return True
        now = examine(before.device, mounted=True)
    except (Refusal, CannotTell, OSError):
        return True
    return (now.kind, now.spelling, now.halfway) != (before.kind, before.spelling, before.halfway)


def arm(plan: Plan, loader: Loader, user: User, undo: Rollback) -> None:
    def accept(boot: Boot, image: Initramfs) -> None:
        undo.stop_if_interrupted()
        verify(plan, boot, image)

    undo.keep(hibernation.SETTINGS)
    hibernation.forbid()
    undo.keep(plans.PATH)
    plan.save()
    undo.keep(*dict.fromkeys(path for boot in loader.boots for path in images.targets(boot)))
    undo.stop_if_interrupted()
    images.rebuild(loader, user, accept, SPARE)
    undo.stop_if_interrupted()


def begin(job: Job, subject: Subject, target: TargetFormat, undo: Rollback) -> None:
    """Once the header has changed, only the armed boot is sure to open the root."""
    undo.keep(job.backups.path(job.device.path, "unfinished"))
    undo.is_allowed = False
    try:
        job.begin(subject, target, undo.stop_if_interrupted)
    except BaseException:
        undo.is_allowed = not has_header_changed(subject)
        if not undo.is_allowed:
            job.user.say(f"The header of {job.device.path} may have changed already.", UNDER_WAY)
        raise


def run(wishes: Wishes, key_files: KeyFiles, user: User, options: argparse.Namespace) -> None:
    requirements.check_programs()
    requirements.refuse_running_overlay()
    device, loader = disks.running_root(), loaders.find(ROOT, ROOT)
    partition = requirements.check_loader(loader, wishes, device)
    is_armed = plans.PATH.exists() and plans.load().device == disks.partuuid(device)
    job = Job(device, wishes, Backups(loader.folder / plans.FOLDER), user, key_files)
    if is_stamped(device.path):
        return user.say(UNDER_WAY)
    subject = job.examine(mounted=True)
    if job.is_done(subject) and not is_armed:
        user.say(f"The root is on {subject.spelling} already.")
        return leftovers.run(job, loader, options)
    requirements.refuse_dracut(loader)
    requirements.refuse_coming_overlay(loader)
    if is_armed and job.is_begun(subject):
        return user.say(UNDER_WAY)
    if key_files and subject.kind == PLAIN:
        raise Refusal("the passphrase is chosen at boot, with the keyboard that will unlock it")
    ways = unlocking.ways(loader.boots[0], options.console)
    plan = make_plan(subject, wishes, partition, options.backup_dir)
    kit_files, at_finish = kit.find(options.kit), describe_finish(plan, subject)
    begin_now = subject.kind != PLAIN and not subject.halfway
    target = job.prepare(subject, ask=begin_now and (not options.dry_run or bool(key_files)))
    check_keys(plan, subject, target)
    at_boot = describe_boot(plan, loader.boots[0], at_finish, ways)
    user.say("The plan:", *job.describe(subject, target), *at_boot, backups.DATA_FIRST)
    user.say("Unplug any copy of this disk before you reboot.")
    if not kit_files:
        user.say(kit.MISSING)
    if options.yes and not options.drop_keyslots:
        job.refuse_to_lose_slots(subject, target)
    if options.dry_run:
        return None
    if not options.yes:
        user.confirm()
    offer = f"Type yes to put the rescue kit in {loader.folder / kit.FOLDER} too: "
    with_kit = kit_files and (options.kit or (not options.yes and user.agrees(offer)))

    disks.confirm_running(plan)  # the questions may have taken any time
    with rollback.on_failure(user) as undo:
        if with_kit:
            undo.keep(*kit.targets(kit_files, loader.folder))
            kit.copy(kit_files, loader.folder, SPARE)
        arm(plan, loader, user, undo)
        if begin_now:
            begin(job, subject, target, undo)
    if with_kit:
        user.say(f"The rescue kit is in {loader.folder / kit.FOLDER}.", kit.WARNING)
    return user.say("Ready. To convert the root, run: sudo reboot")
