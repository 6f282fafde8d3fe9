# SPDX-License-Identifier: GPL-2.0-or-later
"""`--root` on a root that is converted already: clearing the secrets that still lie outside it.

Release 1.1 left them all, and a swap partition may have been absent at the finish.
"""

from ...base import log
from ...host import block
from ...loaders import Loader
from .. import backups
from ..conversion import Conversion
from ..request import Request
from . import cloud_init, disks, header_backup, swap


def run(conversion: Conversion, loader: Loader, request: Request) -> bool:
    """Was there anything to clear?"""
    device, user, lines = conversion.device, conversion.user, []
    if has_backup := conversion.backups.path(device.path, "header").exists():
        lines += header_backup.describe(device, loader.folder, request.backup_dir)
    if has_secrets := bool(cloud_init.secret_files(loader.folder)):
        lines += cloud_init.describe(loader.folder)
    if swap_uuids := swap.plain_uuids():
        lines += swap.describe()
    if not lines:
        return False
    disks.unique_name(block.holding(loader.folder)[0])
    user.say("The plan:", *lines)
    if not request.is_agreed(user, []):
        return True
    log.keep_in(log.PATH)
    if has_backup:
        path = header_backup.move(device, loader.folder, request.backup_dir, user)
        user.say(f"Copy {path} to a safe place.", backups.LIMITS)
    if has_secrets:
        cloud_init.finish(loader.folder, user)
    swap.finish(user, swap_uuids)
    if swap_uuids:
        user.say("So that the boot does not look for the old swap: sudo update-initramfs -u")
    return True
