# SPDX-License-Identifier: GPL-2.0-or-later
"""Converting a device or an image that the system does not run from."""

from dataclasses import replace
from pathlib import Path

from ..base.errors import Failure
from ..base.user import User
from ..host import block, crypttab, fstab, swap_areas
from ..host.block import Device
from . import backups, claim
from .backups import Backups
from .conversion import HALFWAY, Conversion, Request
from .volume_state import PLAIN, is_stamped

BY_CONTENT = ("UUID=", "LABEL=", "/dev/disk/by-uuid/", "/dev/disk/by-label/")
BY_SLOT_OR_TOKEN = ("key-slot", "keyslot", "tpm2-device", "fido2-device", "pkcs11-uri")


def run(name: str, request: Request, user: User) -> None:
    conversion = _conversion(name, request, user)
    device = conversion.device
    if request.is_dry_run and is_stamped(device.path):
        return user.say(f"{device} is half changed. A real run would finish the conversion.")
    conversion.backups.check(device)
    if not request.is_dry_run:
        conversion.recover()
    current = conversion.examine()
    if not conversion.is_begun(current):
        (_check_fstab if current.kind == PLAIN else _check_crypttab)(device)
        target = conversion.prepare(current, ask=not request.is_dry_run or bool(request.key_files))
        user.say("The plan:", *conversion.describe(current, target), backups.DATA_FIRST)
        if current.kind != PLAIN:
            user.say(HALFWAY)
        elif name.startswith(BY_CONTENT):
            user.say(f"{name} will name it no more. After an interruption, give {device.path}.")
        if not request.is_agreed(user, Conversion.lost_slots(current, target)):
            return None
        conversion.begin(current, target)
    elif request.is_dry_run:
        state = "halfway to" if current.halfway else "already on"
        return user.say(f"{device} is {state} {current.cipher_spec}.")
    conversion.finish()
    user.say(f"{device} is on {conversion.cipher.spec}.")
    if not conversion.is_done(current) or conversion.backups.is_outdated(device.path):
        user.say(f"Copy {conversion.backups.save(device.path)} to a safe place.", backups.LIMITS)
    if current.kind == PLAIN:
        line = f"    data UUID={block.probe(device.path)['UUID']} none luks,nofail"
        user.say("To be asked for its passphrase at boot, add this line to /etc/crypttab:", line)
    return user.say("Before you reboot, run: sudo mystrium check")


def cancel(name: str, request: Request, user: User) -> None:
    is_cancelled = _conversion(name, request, user).cancel()
    user.say(
        f"The conversion of {name} is cancelled." if is_cancelled else f"{name} has no conversion."
    )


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
        if not mount.source.startswith(BY_CONTENT):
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
