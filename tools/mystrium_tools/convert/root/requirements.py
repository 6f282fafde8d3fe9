# SPDX-License-Identifier: GPL-2.0-only
"""What --root needs of the system and of the way it boots."""

import re
from pathlib import Path

from ...system import block, builders, fstab, loaders, modules
from ...system.block import Device
from ...system.loaders import Loader
from ...system.tree import shell_settings
from .. import Refusal
from ..job import Wishes

ROOT = Path("/")
REQUIRED = {
    "/run/systemd/system": "this needs a system that runs systemd",
    "/usr/sbin/mkinitramfs": "this needs initramfs-tools; dracut and mkinitcpio will not do",
    "/usr/share/initramfs-tools/hooks/cryptroot": "first: sudo apt install cryptsetup-initramfs",
    "/usr/share/initramfs-tools/hooks/mystrium-convert": "first install Mystrium's tools",
}
# overlayroot reads these in this order, and then the kernel's arguments.
OVERLAY_SETTINGS = (
    Path("/etc/initramfs-tools/conf.d/overlayroot"),
    Path("/etc/overlayroot.conf"),
    Path("/etc/overlayroot.local.conf"),
)
OVERLAY_CURE = (
    "An overlay would keep the new crypttab and fstab in memory only. Turn it off until the "
    "conversion is finished (on a Pi: sudo raspi-config nonint disable_overlayfs), and reboot"
)


def check_programs() -> None:
    for path, why in REQUIRED.items():
        if not Path(path).exists():
            raise Refusal(why)


def refuse_running_overlay() -> None:
    if block.mount_of(ROOT).type == "overlay":
        raise Refusal(f"the root is under an overlay, such as overlayroot's. {OVERLAY_CURE}")


def refuse_coming_overlay(loader: Loader) -> None:
    for boot in loader.boots:
        sources = {str(path): shell_settings(path) for path in OVERLAY_SETTINGS}
        arguments = dict(re.findall(r"(?<!\S)(\w+)=(\S*)", boot.arguments))
        sources[str(boot.cmdline or "the kernel's arguments")] = arguments
        for name in ("overlayroot", "overlayroot_cfgdisk", "boot"):
            given = [(place, values[name]) for place, values in sources.items() if name in values]
            place, value = given[-1] if given else ("", "")
            # boot=overlay is the form of raspi-config before Debian 12.
            if value == "overlay" if name == "boot" else value not in ("", "disabled"):
                raise Refusal(
                    f"{name}={value} in {place} puts the next boot under an overlay. {OVERLAY_CURE}"
                )


def refuse_dracut(loader: Loader) -> None:
    if sign := builders.sign_of_dracut(ROOT, loader.boots):
        raise Refusal(
            f"this system has moved to dracut ({sign}), whose images would lack the converter. "
            "To go back to initramfs-tools: sudo apt install initramfs-tools dracut- && "
            "sudo update-initramfs -u -k all"
        )


def check_loader(loader: Loader, wishes: Wishes, device: Device) -> fstab.Mount:
    """Return the partition that it reads."""
    if loader.kind not in (loaders.PI, loaders.GRUB):
        raise Refusal("this knows how a Raspberry Pi and GRUB boot, and this system has neither")
    mount = block.mount_of(loader.folder)
    below = block.holding(loader.folder)
    if mount.target != str(loader.folder) or device in below or not below[0].attribute("partition"):
        raise Refusal(f"{loader.folder} must be an unencrypted partition of its own")
    if "ro" in mount.options:
        raise Refusal(f"first: sudo mount -o remount,rw {loader.folder}")
    if loader.is_fallback:
        raise Refusal("the next boot starts the kept kernel: see sudo mystrium-check")
    for boot in loader.boots:
        if not boot.initramfs:
            raise Refusal(f"{boot.kernel} boots without an initramfs: see sudo mystrium-check")
        if not boot.root_argument or "cryptopts=" in boot.arguments:
            raise Refusal("the kernel's arguments must have root=, and no cryptopts=")
        known = modules.Tree(ROOT, boot.release)
        if wishes.to == "mystrium" and not known.has("mystrium"):
            raise Refusal(
                f"Mystrium is not built for Linux {boot.release}: see sudo mystrium-check"
            )
    return mount
