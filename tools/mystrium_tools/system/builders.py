# SPDX-License-Identifier: GPL-2.0-only
"""Which program builds this system's initramfs images."""

import re
from contextlib import suppress
from pathlib import Path

from . import CannotTell, initramfs
from .loaders import Boot
from .tree import inside, read_text


def sign_of_dracut(root: Path, boots: list[Boot]) -> str | None:
    """What shows that it is dracut. mkinitramfs proves nothing: it stays when dracut moves in."""
    updater, hook = "/usr/sbin/update-initramfs", "/etc/kernel/postinst.d/dracut"
    if re.search(r"(?m)^[^#\n]*dracut.* --force", read_text(inside(root, updater))):
        return f"{updater} runs dracut"
    if inside(root, hook).exists() and inside(root, "/usr/bin/dracut").exists():
        return f"{hook} runs dracut for each new kernel"
    for choice in (choice for boot in boots for choice in boot.initramfs):
        with suppress(CannotTell):
            if initramfs.read(choice).has_program("dracut-lib.sh"):
                return f"dracut built {choice[-1]}"
    return None
