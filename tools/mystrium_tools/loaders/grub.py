# SPDX-License-Identifier: GPL-2.0-or-later
"""GRUB. It starts its first entry, unless the menu or grub-reboot names another."""

import re
from pathlib import Path

from ..base import programs
from ..base.findings import FAIL, Finding, finding
from ..host.system import System
from .generic import every_boot
from .loader import Boot, Loader, argument, is_by_content

ENTRY = re.compile(
    r"^\s*linux(?:efi|16)?\s+(\S+)(.*)\n(?:\s*echo.*\n)*(?:\s*initrd(?:efi|16)?\s+(.*))?", re.M
)


class Grub(Loader):
    name, priority, can_convert_root = "GRUB", 30, True

    @classmethod
    def find(cls, system: System) -> Loader | None:
        boots = (_first_entry(system) or every_boot(system)) if _prefix(system) else []
        if not boots:
            return None
        # Its own choice when the default cannot be loaded is a number or a title in nested menus.
        has_fallback = re.search(r"(?m)^\s*set fallback=", system.text("/boot/grub/grub.cfg"))
        others = (b for b in every_boot(system) if b.kernel not in (a.kernel for a in boots))
        later = [(boot, "as its fallback") for boot in others if has_fallback]
        return cls(system, system.root / "boot", boots, later_boots=later)

    def with_boot_encrypted(self, cipher_spec: str) -> Finding:
        sudo, grub = self.system.sudo, _prefix(self.system)
        return finding(
            FAIL,
            f"holds /boot, and GRUB cannot unlock {cipher_spec}",
            "# move /boot to a spare partition PART of the disk DISK; this erases PART",
            sudo("mkfs.ext4 -L boot -d /boot PART"),
            sudo(
                r"sed -i -e '$a LABEL=boot /boot ext4 defaults 0 2' -e '\|\s/boot\s|d' /etc/fstab"
            ),
            sudo("mount LABEL=boot /boot  # and /boot/efi again, if there is one"),
            sudo(f"{grub}-install DISK", f"{grub}-mkconfig -o /boot/{grub}/grub.cfg"),
        )

    def set_root(self, source: str) -> None:
        if not all(is_by_content(argument(boot.arguments, "root")) for boot in self.boots):
            programs.run("update-grub")


def _prefix(system: System) -> str | None:
    """Of its folder and its commands."""
    return next((name for name in ("grub", "grub2") if system.has(f"/boot/{name}/grub.cfg")), None)


def _first_entry(system: System) -> list[Boot]:
    config = system.text("/boot/grub/grub.cfg")
    defaults = set(re.findall(r"set default=\"?([^\"\n]*)", config)) - {"${next_entry}"}
    asked_once = re.search(r"(?m)^next_entry=.", system.text("/boot/grub/grubenv"))
    if defaults - {"0"} or asked_once or not (entry := ENTRY.search(config)):
        return []

    def file(name: str) -> Path:  # GRUB's names start at the top of whatever holds /boot
        return system.path(f"/boot/{name.rpartition('/boot/')[2]}")

    images = tuple(map(file, (entry[3] or "").split()))
    return [Boot(system, file(entry[1]), (images,) if images else (), entry[2].strip())]
