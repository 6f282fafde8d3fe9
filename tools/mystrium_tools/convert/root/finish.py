# SPDX-License-Identifier: GPL-2.0-or-later
"""Once the system is up again: make its files say what the root now is, and disarm the boot."""

import os
from contextlib import suppress
from pathlib import Path

from ... import builders, ciphers, loaders
from ...base import files, log, programs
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
from ..volume_state import examine
from . import (
    cloud_init,
    dialogue,
    disks,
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


def run(user: User) -> None:
    """Each step can be repeated, and the plan goes last."""
    if not plans.PATH.exists():
        return
    log.keep_in(log.PATH)
    log.record("in the initramfs:\n%s", read_text(dialogue.LOG))
    hibernation.forbid()
    plan, device, loader = _load()
    if (content := block.probe(device.path).get("TYPE")) in ext4.TYPES:
        _call_off(plan, device, loader, user)
        user.say(NOT_CONVERTED, read_text(dialogue.TRANSCRIPT))
    elif content == "crypto_LUKS":
        _finish_volume(plan, device, loader, user)
    else:
        raise Failure(f"blkid finds neither ext4 nor LUKS on {device}: reboot, to go on")
    plans.remove()
    hibernation.allow()


def cancel(user: User) -> None:
    """The header goes back first: until then, only the armed boot is sure to open the root."""
    if not plans.PATH.exists():
        return user.say("No conversion of the root is prepared.")
    plan, device, loader = _load()
    log.keep_in(log.PATH)
    conversion = Conversion(
        device, plan.options, Backups(Path(plan.boot_folder, plans.FOLDER)), user
    )
    if block.probe(device.path).get("TYPE") not in ext4.TYPES:
        conversion.cancel()
        if conversion.is_done(examine(device, mounted=True)):
            raise Failure(
                "cannot cancel: the root is converted. Reboot to finish, and convert it back"
            )
        files.shred(conversion.backups.path(device.path, "unfinished"))  # if a cut has left it
    _call_off(plan, device, loader, user)
    plans.remove()
    hibernation.allow()
    return user.say("The conversion of the root is cancelled.")


def _load() -> tuple[Plan, Device, Loader]:
    plan = plans.load()
    requirements.refuse_running_overlay()
    return plan, disks.confirm_running(plan), loaders.find(System())


def _finish_volume(plan: Plan, device: Device, loader: Loader, user: User) -> None:
    if plan.was_plain:  # even halfway, so that no other initramfs gives the partition to fsck
        source, uuid = f"/dev/mapper/{plan.mapping}", f"UUID={block.probe(device.path)['UUID']}"
        edit(Path(crypttab.PATH), lambda text: tables.crypttab_with(text, plan.mapping, uuid))
        edit(Path("/etc/fstab"), lambda text: tables.fstab_with_root(text, source))
        loader.set_root(source)
    if (current := examine(device, mounted=True)).halfway:
        raise Failure("the root is only half converted: reboot, and give the passphrase")
    conversion = Conversion(device, plan.options, Backups(loader.folder), user)
    converted, cipher = conversion.is_done(current), conversion.cipher
    backup = header_backup.move(device, loader.folder, plan.backup_dir, user)
    cloud_init.finish(loader.folder, user)
    swap.finish(user, plan.swap_uuids)
    if converted and cipher is not ciphers.MYSTRIUM:  # MODULES=dep misses parts of Adiantum
        edit(Path("/etc/initramfs-tools/modules"), lambda t: tables.modules_with(t, cipher.modules))
    _disarm(plan, device, loader, user)
    for release in loader.other_releases if converted else ():  # for a menu, or another board
        programs.run(*builders.find(loader.system).update(release, ""), good=(0, 1))
    if converted:
        user.say(f"The root is on {cipher.spec}.")
    else:
        user.say(NOT_CONVERTED, read_text(dialogue.TRANSCRIPT))
    user.say(f"Copy {backup} to a safe place, off this disk.", backups.LIMITS)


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
            programs.run(*builder.update(release, ""))


def _may_be_armed(image: Path) -> bool:
    with suppress(CannotTell):
        return image.exists() and CONVERSION_PLAN in initramfs.read([image]).sizes
    return True
