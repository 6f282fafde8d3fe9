# SPDX-License-Identifier: GPL-2.0-only
"""Which kernel and initramfs this machine's boot loader will load: one model for each loader."""

from pathlib import Path

from . import pi, plain, u_boot
from .boot import GRUB, PI, PLAIN, U_BOOT, Boot, Loader

__all__ = ["GRUB", "PI", "PLAIN", "U_BOOT", "Boot", "Loader", "find"]


def find(root: Path, machine: Path) -> Loader:
    """Raises CannotTell."""
    return pi.find(root, machine) or u_boot.find(root) or plain.find(root, machine)
