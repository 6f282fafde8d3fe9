# SPDX-License-Identifier: GPL-2.0-or-later
"""Rebuilding the initramfs images that boot.

The builder's usual update would have a Raspberry Pi's hook overwrite its only image, which a power
cut can leave in half. So we build each image aside, look into it, and rename it into place.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from ... import builders
from ...base import MIB, files, programs
from ...base.errors import Failure
from ...base.findings import Finding
from ...base.user import User
from ...host.initramfs import Initramfs
from ...loaders import Boot, Loader
from ...verdict import images

WITHOUT_CONVERTER = "MYSTRIUM_CONVERT_DONE"  # tells our hook, while the plan is still there
BOOT_ORDER = "scripts/local-top/ORDER"

Judge = Callable[[Boot, Initramfs], Iterable[Finding]]


def targets(boot: Boot) -> list[Path]:
    """Of several files that are loaded together, the others may be microcode or the user's."""
    packaged = builders.find(boot.system).images(boot.release)[0]
    loaded = [
        max(choice, key=lambda path: path.stat().st_size if path.exists() else 0)
        for choice in boot.initramfs
    ]
    return list(dict.fromkeys(path.resolve() for path in (packaged, *loaded)))


def check_room(folder: Path, size: int) -> None:
    if (lacking := size - shutil.disk_usage(folder).free) > 0:
        raise Failure(f"{folder} needs {lacking // MIB + 1} MiB more room")


def all_images(loader: Loader, user: User, judge: Judge, spare: int = 0) -> None:
    """Nothing is replaced unless all are sound, and leave this much room in the loader's folder."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        drafts = {Path(folder, str(number)): boot for number, boot in enumerate(loader.boots)}
        for draft, boot in drafts.items():
            user.say(f"Building the initramfs of Linux {boot.release}.")
            programs.run(*builders.find(loader.system).build(boot.release, str(draft)))
            for fault in judge(boot, images.read(loader.system, [draft], BOOT_ORDER)):
                text = f"the old initramfs stays, since the new one {fault.text}"
                raise Failure("\n".join((text, *fault.fixes)))
            for target in targets(boot):
                check_room(target.parent, draft.stat().st_size)
        check_room(loader.folder, sum(draft.stat().st_size for draft in drafts) + spare)
        os.sync()
        for draft, boot in drafts.items():
            for target in targets(boot):
                files.replace(target, draft.read_bytes(), 0o600)
