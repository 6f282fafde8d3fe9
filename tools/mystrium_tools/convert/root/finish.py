# SPDX-License-Identifier: GPL-2.0-or-later
"""Once the system is up again: make its files say what the root now is, and disarm the boot."""

import os
from contextlib import suppress
from pathlib import Path

from ... import builders, ciphers, loaders
from ...base import files, log
from ...base.errors import CannotTell, Failure
from ...base.findings import FAIL, Finding
from ...base.user import User
from ...host import CONVERSION_PLAN, block, crypttab, initramfs
from ...host.block import Device
from ...host.initramfs import Initramfs
from ...host.system import System
from ...host.tree import edit, read_text
from ...loaders import Boot, Loader
from ...luks import info
from ...verdict import images
from ...verdict.volumes import Volume
from .. import backups, ext4
from ..backups import Backups
from ..conversion import Conversion
from ..request import Outcome
from ..volume_state import examine
from . import (
    cloud_init,
    dialogue,
    disks,
    first_boot,
    header_backup,
    hibernation,
    rebuild,
    requirements,
    swap,
    tables,
)
from . import plan as plans
from .plan import Plan

NOT_CONVERTED = "The root was not converted, and its files are as they were."
TOO_LATE = "cannot cancel: the root is converted. Reboot to finish, and convert it back"
DECRYPTED = "The root is decrypted. Its file system can grow again, with resize2fs."


def run(user: User) -> None:
    """Each step can be repeated, and the plan goes last."""
    if not plans.PATH.exists():
        return
    log.keep_in(log.PATH)
    log.record("in the initramfs:\n%s", read_text(dialogue.LOG))
    hibernation.forbid()
    plan, device, loader = _load()
    if (content := block.probe(device.path).get("TYPE")) in ext4.TYPES:
        if plan.decrypts:
            edit(Path(crypttab.PATH), lambda text: tables.crypttab_without(text, plan.mapping))
            _name_the_root(plan.device, loader)
        _call_off(plan, device, loader, user)
        if plan.decrypts:
            _update_other_images(loader)
            user.say(DECRYPTED)
        else:
            _explain_failure(user)
    elif content == "crypto_LUKS":
        _finish_volume(plan, device, loader, user)
    else:
        raise Failure(f"blkid finds neither ext4 nor LUKS on {device}: reboot, to go on")
    plans.remove()
    hibernation.allow()


def cancel(user: User) -> Outcome:
    """The header goes back first: until then, only the armed boot is sure to open the root."""
    if not plans.PATH.exists():
        user.say("No conversion of the root is prepared.")
        return Outcome(False)
    plan, device, loader = _load()
    log.keep_in(log.PATH)
    conversion = Conversion(
        device, plan.options, Backups(Path(plan.boot_folder, plans.FOLDER)), user
    )
    if block.probe(device.path).get("TYPE") in ext4.TYPES:
        if plan.decrypts:
            raise Failure(TOO_LATE)
    else:
        if not conversion.cancel() and conversion.is_done(examine(device, mounted=True)):
            raise Failure(TOO_LATE)
        files.shred(conversion.backups.path(device.path, "unfinished"))  # if a cut has left it
    _call_off(plan, device, loader, user)
    plans.remove()
    hibernation.allow()
    user.say("The conversion of the root is cancelled.")
    return Outcome(True)


def _explain_failure(user: User) -> None:
    user.say(NOT_CONVERTED, read_text(dialogue.TRANSCRIPT))


def _name_the_root(source: str, loader: Loader) -> None:
    edit(Path("/etc/fstab"), lambda text: tables.fstab_with_source(text, "/", source))
    loader.set_root(source)


def _load() -> tuple[Plan, Device, Loader]:
    plan = plans.load()
    requirements.refuse_running_overlay()
    return plan, disks.confirm_running(plan), loaders.find(System())


def _finish_volume(plan: Plan, device: Device, loader: Loader, user: User) -> None:
    if plan.was_plain:  # even halfway, so that no other initramfs gives the partition to fsck
        line = plan.mapping, f"UUID={block.probe(device.path)['UUID']}", plan.key_fields
        edit(Path(crypttab.PATH), lambda text: tables.crypttab_with(text, *line))
        _name_the_root(f"/dev/mapper/{plan.mapping}", loader)
    if (current := examine(device, mounted=True)).halfway:
        raise Failure("the root is only half converted: reboot, and give the passphrase")
    conversion = Conversion(device, plan.options, Backups(loader.folder), user)
    converted, cipher = conversion.is_done(current), conversion.cipher
    if plan.image_disk_id:
        if not converted:
            raise Failure("this card still has the key of its image: reboot, and unlock it")
        first_boot.finish(plan, device, block.holding(loader.folder)[0])
    backup = header_backup.move(device, loader.folder, plan.backup_dir, user)
    if not plan.decrypts:
        cloud_init.finish(loader.folder, user)
        swap.finish(user, plan.swap_uuids)
    if converted and cipher is not ciphers.MYSTRIUM:  # MODULES=dep misses parts of Adiantum
        builders.find(loader.system).always_include(cipher.modules)
    _disarm(plan, device, loader, user)
    if converted:
        _update_other_images(loader)
        user.say(f"The root is on {cipher.spec}.")
    else:
        _explain_failure(user)
    user.say(f"Copy {backup} to a safe place, off this disk.", backups.LIMITS)


def _update_other_images(loader: Loader) -> None:
    """For a menu, or another board."""
    for release in loader.other_releases:
        with suppress(Failure):
            rebuild.other_image(loader, release)


def _call_off(plan: Plan, device: Device, loader: Loader, user: User) -> None:
    is_shared = block.holding(loader.folder)[0].disk != device.disk
    if is_shared and not disks.is_planned(device, plan.hardware):
        raise Failure(
            f"{device} is not on the disk that was prepared, which may be half converted and "
            f"needs {loader.folder} as it is. Attach that disk instead, and reboot; or, to convert "
            "this one, run: sudo mystrium convert --root"
        )
    header_backup.erase(loader.folder, plan.options.uuid)
    _disarm(plan, device, loader, user)


def _disarm(plan: Plan, device: Device, loader: Loader, user: User) -> None:
    """Any image that was built since the preparation would convert the root, with no finish."""

    def faults(boot: Boot, image: Initramfs) -> list[Finding]:
        if block.probe(device.path).get("TYPE") in ext4.TYPES:
            return []
        header = info.read(device.path)
        root = Volume(plan.mapping, device.path, header.algorithms, header=header, is_root=True)
        name = ciphers.name_of(header.cipher_spec)
        wanted = *root.modules, *(ciphers.CIPHERS[name].modules[:1] if name else ())
        found = images.faults(boot.system, image, boot.release, wanted, [root])
        return [fault for fault in found if fault.level == FAIL]

    os.environ[rebuild.WITHOUT_CONVERTER] = "1"
    rebuild.all_images(loader, user, faults)
    builder = builders.find(loader.system)
    for release in loader.other_releases:
        if _may_be_armed(builder.images(release)[0]):
            rebuild.other_image(loader, release)


def _may_be_armed(image: Path) -> bool:
    with suppress(CannotTell):
        return image.exists() and CONVERSION_PLAN in initramfs.read([image]).sizes
    return True
