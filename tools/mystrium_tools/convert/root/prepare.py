# SPDX-License-Identifier: GPL-2.0-or-later
"""On the running system: check everything, and make the plan, unless there is nothing to do."""

import hashlib
import uuid
from dataclasses import replace
from pathlib import Path

from ... import builders, keys, loaders
from ...base.errors import Failure
from ...base.user import User
from ...host import block, crypttab, fstab
from ...host.crypttab import KeyFields
from ...host.hardware import Hardware
from ...host.system import System
from ...host.tree import read_bytes
from ...keys import Unlocking
from ...loaders import Loader
from ...luks import draft, keyslots
from ...luks import metadata as md
from .. import enrolment
from ..backups import Backups
from ..conversion import Conversion
from ..key_change import KeyChange
from ..request import Outcome, Request
from ..volume_state import PLAIN, VolumeState, is_stamped
from . import arming, disks, kit, leftovers, requirements, swap
from . import plan as plans
from .plan import Plan
from .preparation import UNDER_WAY, Preparation


def run(request: Request, user: User, trusts_console: bool, kit_folder: Path | None) -> Outcome:
    requirements.refuse_running_overlay()
    device, loader = disks.running_root(), loaders.find(System())
    folder = Backups(loader.folder / plans.FOLDER)
    conversion = Conversion(device, request.options, folder, user, request.key_files)
    if is_stamped(device.path):
        user.say(UNDER_WAY)
        return Outcome(False, reboot_required=True)
    if request.wants_new_key:
        conversion.aim_at_new_key(mounted=True)
    partition = requirements.check_loader(loader, conversion.options, device)
    earlier = plans.load() if plans.PATH.exists() else None
    earlier = earlier if earlier and block.named(earlier.device) == device else None
    current = conversion.examine(mounted=True)
    if conversion.is_done(current) and not earlier:
        return _when_done(conversion, current, loader, request)
    requirements.check_builder(loader)
    requirements.refuse_coming_overlay(loader)
    is_repeated = earlier and _is_prepared(earlier, conversion, request, loader)
    is_repeated = is_repeated and (not kit_folder or kit.is_copied(kit_folder, loader.folder))
    if earlier and (conversion.is_begun(current) or is_repeated):
        user.say(UNDER_WAY)
        return Outcome(False, reboot_required=True)
    volume = enrolment.of(device, current.tokens, is_root=True)
    new = enrolment.new_keys(loader.system, request.unlocks, volume)
    if current.kind != PLAIN:
        enrolment.check_header(device, current.metadata, new)
    volume = enrolment.with_keys(volume, new)
    plan = make_plan(current, replace(request, options=conversion.options), partition, volume)
    if earlier and earlier.was_plain and plan.was_plain:  # so that its header gets overwritten
        plan = replace(plan, options=replace(plan.options, uuid=earlier.options.uuid))
    job = Preparation(conversion, current, loader, request, plan, volume, new)
    return job.run(trusts_console, kit_folder)


def _when_done(
    conversion: Conversion, current: VolumeState, loader: Loader, request: Request
) -> Outcome:
    if current.kind == PLAIN:
        conversion.user.say("The root is not encrypted.")
        return Outcome(False)
    conversion.user.say(f"The root is on {current.cipher_spec} already.")
    change = KeyChange(current.device, conversion.user, request.key_files, request.is_dry_run)
    has_added = bool(request.unlocks) and change.add(request.unlocks)
    return Outcome(leftovers.run(conversion, loader, request) or has_added)


def _is_prepared(earlier: Plan, conversion: Conversion, request: Request, loader: Loader) -> bool:
    """Would this run only repeat an earlier one, whose conversion begins at boot?"""
    if not (earlier.was_plain or earlier.decrypts) or (earlier.unlocks or []) != _unlocks(request):
        return False
    if earlier.backup_dir != (request.backup_dir and str(request.backup_dir)):
        return False
    has_discard = "discard" in KeyFields.parse(earlier.key_fields).options
    if replace(earlier.options, uuid=None) != conversion.options or (
        earlier.was_plain and has_discard != request.allows_discards
    ):
        return False
    if earlier.was_plain and request.key_files and not _has_keys(earlier, conversion, loader):
        return False
    return arming.is_armed(earlier, loader)


def _has_keys(plan: Plan, conversion: Conversion, loader: Loader) -> bool:
    """Is the header that was prepared whole, and made for these key files?"""
    image = read_bytes(loader.folder / plan.prepared_header)
    if hashlib.sha256(image).hexdigest() != plan.header_digest:
        return False
    with (
        draft.restored(image, conversion.device.size) as header,
        keyslots.volume(header.disk) as volume,
    ):
        count = len(md.key_areas(header.metadata))
        numbered = enumerate(conversion.key_files.values())
        return all(slot < count and volume.unlocks(key, slot) for slot, key in numbered)


def _unlocks(request: Request) -> list[str]:
    return [f"{name}={where}" for name, where in request.unlocks]


def make_plan(current: VolumeState, request: Request, boot: fstab.Mount, volume: Unlocking) -> Plan:
    system, options = System(), request.options
    entries = crypttab.read(Path(crypttab.PATH))
    if current.top:
        mapping = current.top.mapping
        if not (entry := next((e for e in entries if e.name == mapping), None)):
            raise Failure(f"/etc/crypttab has no line for {mapping}: run sudo mystrium check")
        fields = KeyFields.of(entry)
        if options.to == "none":
            options = replace(options, uuid=block.probe(current.device.path)["UUID"])
    else:
        taken = {entry.name for entry in entries} | {d.mapping for d in block.mappings()}
        names = (f"root{number or ''}" for number in range(len(taken) + 1))
        mapping = next(name for name in names if name not in taken)
        fields = new_fields(system, request.allows_discards)
        options = replace(options, uuid=str(uuid.uuid4()))
    fields = enrolment.fields(system, volume, fields)
    volume = replace(volume, entry=crypttab.entry_for(mapping, fields))
    boot_partition = block.holding(Path(boot.target))[0]
    return Plan(
        device=disks.unique_name(current.device),
        mapping=mapping,
        was_plain=current.kind == PLAIN,
        opens_unasked=keys.opens_unasked(system, volume),
        boot_device=disks.unique_name(boot_partition),
        boot_type=boot.type,
        boot_folder=boot.target,
        options=options,
        hardware=Hardware.of(current.device),
        boot_hardware=Hardware.of(boot_partition),
        backup_dir=str(request.backup_dir) if request.backup_dir else None,
        swap_uuids=swap.plain_uuids(),
        key_fields=str(fields),
        unlocks=_unlocks(request),
        needs_network=keys.need_network(system, volume),
    )


def new_fields(system: System, allows_discards: bool) -> KeyFields:
    """Those of a root that has only a passphrase."""
    early = builders.find(system).early_option
    return KeyFields(options=("luks", early, *["discard"] * allows_discards))
