# SPDX-License-Identifier: GPL-2.0-or-later
"""Showing the user a root's plan, and then carrying out the part that comes before the reboot."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ... import builders, keys, loaders
from ...base import files, log
from ...base.errors import Failure
from ...host import block
from ...keys import NewKey, Unlocking
from ...loaders import Loader
from ...loaders.loader import argument, is_by_content
from ...luks import draft
from ...luks import header as headers
from ...luks.draft import TargetFormat
from .. import backups, enrolment, passphrases, summary
from ..conversion import Conversion
from ..request import Outcome, Request
from ..volume_state import PLAIN, VolumeState, examine
from . import arming, cloud_init, disks, header_backup, kit, rollback, swap
from . import plan as plans
from .plan import Plan
from .rollback import Rollback

UNDER_WAY = "The root's conversion is under way. Reboot to finish it."
HEADLESS = """\
nobody could type the passphrase at boot: the console has no keyboard, or is a serial port.
For a machine without a screen, give --unlock: see mystrium-key(8). If you can type at that console,
add --console."""


def check_keys(plan: Plan, lost_slots: list[int], target: TargetFormat) -> None:
    """The converter can only ask, and Debian's script never asks in place of a key file."""
    if plan.opens_unasked and lost_slots:
        raise Failure(
            f"the boot opens the root without asking, and may need "
            f"{passphrases.name_slots(lost_slots)}: attach the stick, give --key-file, or first "
            "use cryptsetup luksKillSlot"
        )
    if target.passphrases and not any(map(passphrases.can_be_typed, target.passphrases.values())):
        cure = (
            "give a key file without a line ending"
            if plan.was_plain
            else "add one with cryptsetup luksAddKey"
        )
        raise Failure(f"the boot may ask for a passphrase, and no key can be typed: {cure}")


@dataclass
class Preparation:
    conversion: Conversion
    current: VolumeState
    loader: Loader
    request: Request
    plan: Plan
    volume: Unlocking  # with the new keys
    new_keys: list[NewKey]

    def run(self, trusts_console: bool, kit_folder: Path | None) -> Outcome:
        conversion, current, loader, request = (
            self.conversion,
            self.current,
            self.loader,
            self.request,
        )
        user, kit_files = conversion.user, kit.find(kit_folder)
        steps = [*self._describe_steps(), *self._describe_prompts(trusts_console)]
        has_secrets = bool(request.key_files) or any(key.secret for key in self.new_keys)
        begins_now = current.kind != PLAIN and not current.halfway and not self.plan.decrypts
        makes_header = current.kind == PLAIN and has_secrets
        asks = (begins_now or makes_header) and (not request.is_dry_run or bool(request.key_files))
        target = conversion.prepare(current, asks)
        check_keys(self.plan, lost := conversion.lost_slots(current, target), target)
        user.say("The plan:", *summary.describe(conversion, current, target, is_root=True), *steps)
        user.say(backups.DATA_FIRST, "Unplug any copy of this disk before you reboot.")
        user.say(*[kit.MISSING] * (not kit_files))
        if not request.is_agreed(user, lost):
            return Outcome(True, reboot_required=True)
        offer = f"Type yes to put the rescue kit in {loader.folder / kit.FOLDER} too: "
        with_kit = kit_files and (kit_folder or (not request.is_confirmed and user.agrees(offer)))

        disks.confirm_running(self.plan)  # the questions may have taken any time
        log.keep_in(log.PATH)
        # These stay if the rest fails: a key more locks nobody out.
        current, target = conversion.enrol(current, target, self.new_keys, mounted=True)
        if current.kind != PLAIN:
            enrolment.update_line(current.device, is_root=True)
        with rollback.on_failure(user) as undo:
            if with_kit:
                undo.keep(*kit.targets(kit_files, loader.folder))
                kit.copy(kit_files, loader.folder, arming.SPARE)
            if makes_header:
                self._make_header(target, undo)
            self._name_root_by_content(undo)
            arming.arm(self.plan, self.volume.tokens, loader, user, undo)
            if begins_now:
                _begin(conversion, current, target, undo)
        if with_kit:
            user.say(f"The rescue kit is in {loader.folder / kit.FOLDER}.", kit.WARNING)
        user.say("Until you reboot, this cancels it: sudo mystrium convert --root --cancel")
        user.say("Ready. To convert the root, run: sudo reboot")
        return Outcome(True, reboot_required=True)

    def _describe_steps(self) -> Iterator[str]:
        plan, loader = self.plan, self.loader
        yield from enrolment.describe(self.new_keys)
        yield "- Put the converter in the initramfs now, and move the data during the next boot."
        source = plan.device if plan.decrypts else f"/dev/mapper/{plan.mapping}"
        if plan.decrypts:
            yield f"- Then take {plan.mapping} out of crypttab, and name {source} in fstab."
        elif plan.was_plain:
            yield f"- Then name {source} in crypttab and fstab."
            if self.request.allows_discards:
                yield "- Let TRIM through, by the option discard. That shows which blocks are free."
        if plan.was_plain or plan.decrypts:
            yield from loader.describe_set_root(self._root_by_content() or source)
        if not plan.decrypts:
            yield from header_backup.describe(
                self.current.device, loader.folder, self.request.backup_dir
            )
            yield from cloud_init.describe(loader.folder) + swap.describe()

    def _describe_prompts(self, trusts_console: bool) -> Iterator[str]:
        plan, system = self.plan, self.loader.system
        places = keys.prompts(system, self.loader.boots[0].arguments, trusts_console)
        places += filter(None, (key.source.way_to_answer for key in self.new_keys))
        is_unattended = any(source.token_type for source, _ in keys.enrolled(system, self.volume))
        if is_unattended:
            yield "The next boot needs nobody. It asks for a passphrase only if that key is absent."
            return
        if not places:
            raise Failure(HEADLESS)
        is_new = plan.was_plain and not self.request.key_files
        later = ", and every boot after it asks to unlock the root"
        later *= not (plan.opens_unasked or plan.decrypts)
        asked = "a new passphrase, twice" if is_new else "a passphrase"
        yield f"The next boot asks for {asked}{later}:"
        yield from (f"  * {place}" for place in dict.fromkeys(places))
        if plan.was_plain:
            yield f"With no passphrase in {plans.PATIENCE // 60} minutes, it cancels all this."
            yield "Flash memory may keep old, unencrypted copies of what is on it today."

    def _make_header(self, target: TargetFormat, undo: Rollback) -> None:
        """So that the boot needs only one of its keys, and no secret waits for it on a disk."""
        path, uuid = self.loader.folder / self.plan.prepared_header, self.plan.options.uuid or ""
        with draft.for_plain(self.current.device.size, target, uuid) as header:
            image = headers.image(header)
        undo.keep(path)
        files.make_folder(path.parent, 0o700)
        files.replace_secret(path, image)
        self.plan = replace(self.plan, header_digest=hashlib.sha256(image).hexdigest())

    def _root_by_content(self) -> str | None:
        """Where the boot cannot overrule root=, that must hold before and after the conversion."""
        if builders.find(self.loader.system).can_override_root:
            return None
        return f"UUID={block.probe((self.current.top or self.current.device).path)['UUID']}"

    def _name_root_by_content(self, undo: Rollback) -> None:
        if not (self.plan.was_plain or self.plan.decrypts) or not (name := self._root_by_content()):
            return
        undo.keep(*self.loader.settings())
        self.loader.set_root(name)
        for boot in loaders.find(self.loader.system).coming_boots:
            if not is_by_content(argument(boot.arguments, "root")):
                raise Failure(f"first write root={name}: {self.loader.edit_arguments(boot)}")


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
