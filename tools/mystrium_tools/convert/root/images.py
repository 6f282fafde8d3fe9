# SPDX-License-Identifier: GPL-2.0-only
"""Rebuilding the initramfs images that boot.

update-initramfs would have a Raspberry Pi's hook overwrite its only image, which a power cut can
leave in half. So we build each one aside, look into it, and rename it into place.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ... import files
from ...system import initramfs
from ...system.initramfs import Initramfs
from ...system.loaders import Boot, Loader
from .. import MIB, Refusal, devices
from ..user import User

WITHOUT_CONVERTER = "MYSTRIUM_CONVERT_DONE"  # tells our hook, while the plan is still there
BOOT_ORDER = "scripts/local-top/ORDER"
LOOKED_INTO = ("/authorized_keys", BOOT_ORDER)


def targets(boot: Boot) -> list[Path]:
    """Of several files that are loaded together, the others may be microcode or the user's."""
    packaged = Path(f"/boot/initrd.img-{boot.release}")
    loaded = [
        max(choice, key=lambda path: path.stat().st_size if path.exists() else 0)
        for choice in boot.initramfs
    ]
    return list(dict.fromkeys(path.resolve() for path in (packaged, *loaded)))


def check_room(folder: Path, size: int) -> None:
    if (lacking := size - shutil.disk_usage(folder).free) > 0:
        raise Refusal(f"{folder} needs {lacking // MIB + 1} MiB more room")


def rebuild(
    loader: Loader, user: User, verify: Callable[[Boot, Initramfs], None], spare: int = 0
) -> None:
    """Nothing is replaced unless all are sound, and leave this much room in the loader's folder."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        drafts = {Path(folder, str(number)): boot for number, boot in enumerate(loader.boots)}
        for draft, boot in drafts.items():
            user.say(f"Building the initramfs of Linux {boot.release}.")
            devices.run("mkinitramfs", "-o", draft, boot.release)
            verify(boot, initramfs.read([draft], lambda path: path.endswith(LOOKED_INTO)))
            for target in targets(boot):
                check_room(target.parent, draft.stat().st_size)
        check_room(loader.folder, sum(draft.stat().st_size for draft in drafts) + spare)
        os.sync()
        for draft, boot in drafts.items():
            for target in targets(boot):
                files.replace(target, draft.read_bytes(), 0o600)
