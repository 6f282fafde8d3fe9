# SPDX-License-Identifier: GPL-2.0-only
"""--root on a root that is converted already: the secrets that still lie outside it.

An earlier release left them all, and a swap partition may have been absent at the finish.
"""

import argparse

from ...system import block
from ...system.loaders import Loader
from .. import backups
from ..job import Job
from . import cloud_init, disks, header_backup, swap


def run(job: Job, loader: Loader, options: argparse.Namespace) -> None:
    wanted = str(options.backup_dir.absolute()) if options.backup_dir else None
    folder, lines = wanted or header_backup.default_folder(job.device), []
    if has_backup := job.backups.path(job.device.path, "header").exists():
        lines += [
            f"- Keep a new backup of its header in {folder}, and overwrite the one in",
            f"  {job.backups.folder}, which removed passphrases still open.",
        ]
    if has_secrets := bool(cloud_init.secret_files(loader.folder)):
        lines += cloud_init.describe(loader.folder)
    if swaps := swap.plain_uuids():
        lines += swap.describe(loader.folder)
    if not lines:
        return
    job.user.say("The plan:", *lines)
    if options.dry_run:
        return
    if wanted:
        header_backup.check_folder(options.backup_dir.absolute())
    disks.unique_name(block.holding(loader.folder)[0])
    if not options.yes:
        job.user.confirm()
    if has_backup:
        path = header_backup.move(job.device, loader.folder, wanted, job.user)
        job.user.say(f"Copy {path} to a safe place.", backups.LIMITS)
    if has_secrets:
        cloud_init.finish(loader.folder, job.user)
    swap.finish(loader.folder, job.user, swaps)
    if swaps:
        job.user.say("So that the boot does not look for the old swap: sudo update-initramfs -u")
