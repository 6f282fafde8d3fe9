# SPDX-License-Identifier: GPL-2.0-or-later
"""Converting a device or an image that the system does not run from."""

from dataclasses import replace
from pathlib import Path

from ..base import programs
from ..base.errors import Failure
from ..base.user import User
from ..ciphers import NONE
from ..host import block, crypttab, fstab, swap_areas
from ..host.block import Device
from ..host.crypttab import KeyFields
from ..host.system import System
from ..loaders.loader import is_by_content
from ..luks import free_space, info, reencryption
from . import backups, claim, enrolment, key_change, summary
from .backups import Backups
from .conversion import HALFWAY, Conversion
from .request import Outcome, Request
from .volume_state import PLAIN, VolumeState, is_stamped

BY_SLOT_OR_TOKEN = ("key-slot", "keyslot", "tpm2-device", "fido2-device", "pkcs11-uri")
NOT_CLEARED = """\
It can be used now, but ITS FREE SPACE STILL HOLDS OLD CONTENT. That is cleared in the background
whenever it is mounted, and `mystrium status` shows how far that is."""


def run(name: str, request: Request, user: User) -> Outcome:
    conversion = _conversion(name, request, user)
    device = conversion.device
    was_stamped = is_stamped(device.path)
    if request.is_dry_run and was_stamped:
        user.say(f"{device} is half changed. A real run would finish the conversion.")
        return Outcome(True)
    conversion.backups.check(device)
    if not request.is_dry_run:
        conversion.recover()
    if request.wants_new_key:
        conversion.aim_at_new_key()
    current = conversion.examine()
    is_changing = was_stamped or not conversion.is_done(current)
    if not conversion.is_begun(current):
        if not _begin(name, conversion, current, request):
            return Outcome(True)
    elif request.is_dry_run:
        state = "halfway to" if current.halfway else "already on"
        user.say(f"{device} is {state} {current.cipher_spec}.")
    if request.is_dry_run:
        return Outcome(is_changing or _add_keys(conversion, request))
    conversion.finish()
    if conversion.cipher is NONE:
        user.say(f"{device} is not encrypted.")
        return Outcome(is_changing)
    user.say(f"{device} is on {conversion.cipher.spec}.")
    is_changing |= conversion.backups.is_outdated(device.path)
    try:
        is_changing |= _add_keys(conversion, request)
    finally:  # the volume is converted, even if a stick or a server has gone meanwhile
        if is_changing:
            backup = conversion.backups.save(device.path, user)
            user.say(f"Copy {backup} to a safe place.", backups.LIMITS)
        _advise(device, current, request, user)
    return Outcome(is_changing)


def _begin(name: str, conversion: Conversion, current: VolumeState, request: Request) -> bool:
    """False for a dry run."""
    device, user = conversion.device, conversion.user
    (_check_fstab if current.kind == PLAIN else _check_crypttab)(device)
    if conversion.cipher is NONE:
        _check_unlisted(device)
    volume = enrolment.of(device, current.tokens, is_root=False)
    new, later = enrolment.new_keys(System(), request.unlocks, volume), []
    if new and current.kind != PLAIN:  # so far they are only checked; _add_keys() makes them
        new, later = [], [f"- Then add the key {'='.join(unlock)}." for unlock in request.unlocks]
    target = conversion.prepare(current, ask=not request.is_dry_run or bool(request.key_files))
    user.say("The plan:", *summary.describe(conversion, current, target), *enrolment.describe(new))
    user.say(*later, backups.DATA_FIRST)
    if current.kind != PLAIN and conversion.cipher is not NONE:
        user.say(HALFWAY)
    elif is_by_content(name):
        user.say(f"{name} will name it no more. After an interruption, give {device.path}.")
    if is_agreed := request.is_agreed(user, conversion.lost_slots(current, target)):
        conversion.begin(*conversion.enrol(current, target, new))
    return is_agreed


def _add_keys(conversion: Conversion, request: Request) -> bool:
    """Those that a volume lacks when it is converted; its header can take them only then."""
    key_files = {"": conversion.passphrase} if conversion.passphrase else request.key_files
    change = key_change.KeyChange(conversion.device, conversion.user, key_files, request.is_dry_run)
    return bool(request.unlocks) and change.add(request.unlocks)


def _advise(device: Device, before: VolumeState, request: Request, user: User) -> None:
    header = info.read(device.path)
    if before.kind == PLAIN or reencryption.is_encrypting(before.metadata):
        options = KeyFields(options=("luks", "nofail", *["discard"] * request.allows_discards))
        fields = enrolment.fields(System(), enrolment.of(device, header.tokens, False), options)
        line = f"    data UUID={block.probe(device.path)['UUID']} {fields}"
        user.say("To have the boot open it, add this line to /etc/crypttab:", line)
    if free_space.skipped(header.metadata):
        user.say(NOT_CLEARED)
        if before.top and Path("/run/systemd/system").exists():  # udev does so only as it opens
            unit = f"mystrium-clear@{before.top.name.removeprefix('dm-')}.service"
            programs.run("systemctl", "start", "--no-block", unit, good=programs.ANY_STATUS)
    user.say("Before you reboot, run: sudo mystrium check")


def cancel(name: str, request: Request, user: User) -> Outcome:
    is_cancelled = _conversion(name, request, user).cancel()
    user.say(
        f"The conversion of {name} is cancelled." if is_cancelled else f"{name} has no conversion."
    )
    return Outcome(is_cancelled)


def find_device(name: str) -> Device:
    path = block.find(name if "=" in name and "/" not in name else str(Path(name).absolute()))
    if path and path.is_file():
        size, loops = path.stat().st_size, claim.loops_on(path).items()
        whole = (Path(loop) for loop, span in loops if span.start == 0 and span.stop >= size)
        if not (loop := next(whole, None)):  # with one, the volume may be open
            return block.ImageFile(block.LIVE, str(path), name)
        path = loop
    if not path or not (device := block.at(path)):
        raise Failure(f"{name} is no block device or image; lsblk lists the devices")
    return replace(device, given_name=name)


def _conversion(name: str, request: Request, user: User) -> Conversion:
    """Refuses what the running system needs."""
    device = find_device(name)
    if device in block.holding(Path("/")) + block.holding(Path("/usr")):
        raise Failure(f"the system runs from {device}: give --root in its place")
    if device in block.holding(Path("/boot")):
        raise Failure(f"{device} holds /boot, which the boot loader must be able to read")
    for area in map(Path, swap_areas.active()):
        if device in (partition.stack() if (partition := block.at(area)) else block.holding(area)):
            raise Failure(f"{device} holds swap, which could deadlock. First: sudo swapoff {area}")
    folder = Backups(request.backup_dir or backups.DEFAULT)
    return Conversion(device, request.options, folder, user, request.key_files)


def _check_fstab(device: Device) -> None:
    """A boot must neither wait for the file system, nor have fsck take the volume for it."""
    for mount in (m for m in fstab.read(Path("/etc/fstab")) if block.named(m.source) == device):
        if not is_by_content(mount.source):
            raise Failure(
                f"line {mount.line} of /etc/fstab would name the volume, and not what is in it.\n"
                f"Change {mount.source} there to UUID={block.probe(device.path).get('UUID')}, "
                "and add the option nofail."
            )
        if not {"nofail", "noauto"} & set(mount.options):
            raise Failure(
                f"line {mount.line} of /etc/fstab would stop a boot that does not open the volume, "
                "as after a power cut.\nAdd the option nofail there."
            )


def _check_unlisted(device: Device) -> None:
    """A boot must not wait for a volume that is gone."""
    if entry := enrolment.of(device, [], is_root=False).entry:
        raise Failure(
            f"line {entry.line} of /etc/crypttab would have the boot wait for {device} as a "
            f"volume.\nTake it out, and in /etc/fstab name the file system by its UUID."
        )


def _check_crypttab(device: Device) -> None:
    """A boot must not depend on a way in that fails while the volume has two keys."""
    for entry in crypttab.read(Path(crypttab.PATH)):
        option = next(filter(entry.has, BY_SLOT_OR_TOKEN), None)
        if option and not entry.has("nofail", "noauto") and block.named(entry.source) == device:
            raise Failure(
                f"line {entry.line} of /etc/crypttab has {option}=, which cannot open a "
                "half-converted volume, as after a power cut.\n"
                "Add the option nofail there, or take that one out until the conversion is done."
            )
