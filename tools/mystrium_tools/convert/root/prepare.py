# SPDX-License-Identifier: GPL-2.0-or-later
"""On the running system: check everything, and arm the next boot."""

import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ... import keys, loaders
from ...base import MIB, log
from ...base.errors import Failure
from ...base.findings import FAIL, Finding, finding
from ...base.user import User
from ...ciphers import CIPHERS
from ...host import CONVERSION_PLAN, block, crypttab, fstab
from ...host.hardware import Hardware
from ...host.initramfs import Initramfs
from ...host.system import System
from ...keys import ssh
from ...loaders import Boot, Loader
from ...luks.draft import TargetFormat
from ...verdict import images
from ...verdict.volumes import Volume
from .. import backups, passphrases
from ..backups import Backups
from ..conversion import Conversion, Request
from ..volume_state import PLAIN, VolumeState, examine, is_stamped
from . import (
    cloud_init,
    disks,
    header_backup,
    hibernation,
    kit,
    leftovers,
    rebuild,
    requirements,
    rollback,
    swap,
)
from . import plan as plans
from .plan import Plan
from .rollback import Rollback

SPARE = 56 * MIB  # for the header's backups
UNDER_WAY = "The root's conversion is under way. Reboot to finish it."
HEADLESS = f"""\
nobody could type the passphrase at boot: the console has no keyboard, or is a serial port.
For a machine without a screen, install dropbear-initramfs, and put your public ssh key in
{ssh.KEYS}. If you can type at that console, add --console."""


def run(request: Request, user: User, trusts_console: bool, kit_folder: Path | None) -> None:
    requirements.refuse_running_overlay()
    device, loader = disks.running_root(), loaders.find(system := System())
    partition = requirements.check_loader(loader, request.options, device)
    is_armed = plans.PATH.exists() and plans.load().device == disks.partuuid(device)
    folder = Backups(loader.folder / plans.FOLDER)
    conversion = Conversion(device, request.options, folder, user, request.key_files)
    if is_stamped(device.path):
        return user.say(UNDER_WAY)
    current = conversion.examine(mounted=True)
    if conversion.is_done(current) and not is_armed:
        user.say(f"The root is on {current.cipher_spec} already.")
        return leftovers.run(conversion, loader, request)
    requirements.check_builder(loader)
    requirements.refuse_coming_overlay(loader)
    if is_armed and conversion.is_begun(current):
        return user.say(UNDER_WAY)
    if request.key_files and current.kind == PLAIN:
        raise Failure("leave out --key-file: a plain root's passphrase is chosen during the boot")
    prompts = (
        source.prompt(loader.boots[0].arguments, trusts_console) for source in keys.sources(system)
    )
    if not (places := list(filter(None, prompts))):
        raise Failure(HEADLESS)

    plan, kit_files = make_plan(current, request, partition), kit.find(kit_folder)
    at_finish = header_backup.describe(device, loader.folder, request.backup_dir)
    at_finish += cloud_init.describe(loader.folder) + swap.describe()
    begins_now = current.kind != PLAIN and not current.halfway
    asks = begins_now and (not request.is_dry_run or bool(request.key_files))
    check_keys(plan, current, target := conversion.prepare(current, asks))
    user.say("The plan:", *conversion.describe(current, target), *_describe_steps(plan, loader))
    user.say(*at_finish, *_describe_prompts(plan, places), backups.DATA_FIRST)
    user.say("Unplug any copy of this disk before you reboot.", *[kit.MISSING] * (not kit_files))
    if not request.is_agreed(user, Conversion.lost_slots(current, target)):
        return None
    offer = f"Type yes to put the rescue kit in {loader.folder / kit.FOLDER} too: "
    with_kit = kit_files and (kit_folder or (not request.is_confirmed and user.agrees(offer)))

    disks.confirm_running(plan)  # the questions may have taken any time
    log.keep_in(log.PATH)
    with rollback.on_failure(user) as undo:
        if with_kit:
            undo.keep(*kit.targets(kit_files, loader.folder))
            kit.copy(kit_files, loader.folder, SPARE)
        _arm(plan, loader, user, undo)
        if begins_now:
            _begin(conversion, current, target, undo)
    if with_kit:
        user.say(f"The rescue kit is in {loader.folder / kit.FOLDER}.", kit.WARNING)
    user.say("Until you reboot, this cancels it: sudo mystrium convert --root --cancel")
    return user.say("Ready. To convert the root, run: sudo reboot")


def make_plan(current: VolumeState, request: Request, boot: fstab.Mount) -> Plan:
    entries, options = crypttab.read(Path(crypttab.PATH)), request.options
    if current.top:
        mapping = current.top.mapping
        if not (entry := next((e for e in entries if e.name == mapping), None)):
            raise Failure(f"/etc/crypttab has no line for {mapping}: run sudo mystrium check")
        opens_unasked = keys.opens_unasked(System(), entry)
    else:
        taken = {entry.name for entry in entries} | {d.mapping for d in block.mappings()}
        names = (f"root{number or ''}" for number in range(len(taken) + 1))
        mapping, opens_unasked = next(name for name in names if name not in taken), False
        options = replace(options, uuid=str(uuid.uuid4()))
    boot_partition = block.holding(Path(boot.target))[0]
    return Plan(
        device=disks.unique_name(current.device),
        mapping=mapping,
        was_plain=current.kind == PLAIN,
        opens_unasked=opens_unasked,
        boot_device=disks.unique_name(boot_partition),
        boot_type=boot.type,
        boot_folder=boot.target,
        options=options,
        hardware=Hardware.of(current.device),
        boot_hardware=Hardware.of(boot_partition),
        backup_dir=str(request.backup_dir) if request.backup_dir else None,
        swap_uuids=swap.plain_uuids(),
    )


def check_keys(plan: Plan, current: VolumeState, target: TargetFormat) -> None:
    """The converter can only ask, and Debian's script never asks in place of a key file."""
    if plan.opens_unasked and (lost := Conversion.lost_slots(current, target)):
        raise Failure(
            f"the boot opens the root by a key file or a keyscript, and may need "
            f"{passphrases.name_slots(lost)}: give --key-file, or first use cryptsetup luksKillSlot"
        )
    if target.passphrases and not any(map(passphrases.can_be_typed, target.passphrases.values())):
        raise Failure("the next boot asks for a passphrase: add one with cryptsetup luksAddKey")


def _describe_steps(plan: Plan, loader: Loader) -> Iterator[str]:
    yield "- Put the converter in the initramfs now, and move the data during the next boot."
    if plan.was_plain:
        yield f"- Then name /dev/mapper/{plan.mapping} in crypttab and fstab."
        yield from loader.describe_set_root(f"/dev/mapper/{plan.mapping}")


def _describe_prompts(plan: Plan, places: list[str]) -> Iterator[str]:
    asked = "a new passphrase, twice" if plan.was_plain else "a passphrase"
    later = "" if plan.opens_unasked else ", and every boot after it asks to unlock the root"
    yield f"The next boot asks for {asked}{later}:"
    yield from (f"  * {place}" for place in places)
    if plan.was_plain:
        yield f"If it gets no passphrase in {plans.PATIENCE // 60} minutes, it cancels all this."
        yield "Flash memory may keep old, unencrypted copies of what is on it today."


def _image_faults(plan: Plan, boot: Boot, image: Initramfs) -> Iterator[Finding]:
    root = Volume(plan.mapping, None, is_root=True)
    wanted = "dm_crypt", "dm_snapshot", "loop", CIPHERS[plan.options.to].modules[0]
    yield from images.faults(boot.system, image, boot.release, wanted, [root])
    starts = re.search(r"(?s)/mystrium-convert .*/cryptroot ", image.text(rebuild.BOOT_ORDER))
    has_programs = all(map(image.has_program, ("askpass", "mystrium-convert-root")))
    if not (starts and has_programs and CONVERSION_PLAN in image.sizes):
        yield finding(FAIL, "lacks part of the converter", "Install Mystrium's tools again.")
    names = (entry.name for entry in crypttab.parse(image.text("cryptroot/crypttab")))
    if not plan.was_plain and plan.mapping not in names:
        yield finding(FAIL, f"lacks the crypttab line of {plan.mapping}", "sudo mystrium check")


def _arm(plan: Plan, loader: Loader, user: User, undo: Rollback) -> None:
    def judge(boot: Boot, image: Initramfs) -> Iterator[Finding]:
        undo.stop_if_interrupted()
        return _image_faults(plan, boot, image)

    undo.keep(hibernation.WHILE_ARMED)
    hibernation.forbid()
    undo.keep(plans.PATH)
    plan.save()
    undo.keep(*dict.fromkeys(path for boot in loader.boots for path in rebuild.targets(boot)))
    undo.stop_if_interrupted()
    rebuild.all_images(loader, user, judge, SPARE)
    undo.stop_if_interrupted()


def _begin(
    conversion: Conversion, current: VolumeState, target: TargetFormat, undo: Rollback
) -> None:
    """Once the header has changed, only the armed boot is sure to open the root."""
    undo.keep(conversion.backups.path(conversion.device.path, "unfinished"))
    undo.is_allowed = False
    try:
        conversion.begin(current, target, undo.stop_if_interrupted)
    except BaseException:
        undo.is_allowed = not _may_have_changed(current)
        if not undo.is_allowed:
            conversion.user.say(f"The header of {current.device} may have changed.", UNDER_WAY)
        raise


def _may_have_changed(before: VolumeState) -> bool:
    try:
        now = examine(before.device, mounted=True)
    except (Failure, OSError):  # a stamp is one such failure
        return True
    return (now.state, now.cipher_spec) != (before.state, before.cipher_spec)
