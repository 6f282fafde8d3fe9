# SPDX-License-Identifier: GPL-2.0-or-later
"""What --root needs of the system and of the way it boots."""

import re
from contextlib import suppress
from pathlib import Path

from ... import builders
from ...base.errors import CannotTell, Failure
from ...host import block, fstab, initramfs
from ...host.block import Device
from ...host.tree import shell_settings
from ...loaders import Loader
from ...loaders.loader import argument
from ..request import ConvertOptions

ROOT = Path("/")
NAMES_A_VOLUME = re.compile(r"(?<!\S)(rd\.)?luks\.(uuid|name)=\S*")
ELSEWHERE = (
    "Instead, attach the disk to another computer, run mystrium convert on the root's partition, "
    "mount it, and do what `mystrium check --sysroot` says"
)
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


def refuse_running_overlay() -> None:
    if block.mount_of(ROOT).type == "overlay":
        raise Failure(f"the root is under an overlay, such as overlayroot's. {OVERLAY_CURE}")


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
                raise Failure(
                    f"{name}={value} in {place} puts the next boot under an overlay. {OVERLAY_CURE}"
                )


def check_builder(loader: Loader) -> None:
    system, builder = loader.system, builders.find(loader.system)
    if not builder.root_needs:
        raise Failure(
            f"--root needs initramfs-tools or dracut, and not {builder.name}. {ELSEWHERE}"
        )
    signs = [(other, hook) for other in builders.every(system) if (hook := other.kernel_hook())]
    for choice in (choice for boot in loader.boots for choice in boot.initramfs):
        with suppress(CannotTell):
            if maker := builders.maker_of(system, initramfs.read(choice)):
                signs.append((maker, f"{maker.name} built {choice[-1]}"))
    for other, sign in signs:
        if other.name != builder.name:
            raise Failure(
                f"this system has two builders of its initramfs: {builder.evidence()}, but {sign}."
                f"\nTo keep {builder.name}: sudo apt purge {other.name} {builder.name}+ && "
                "sudo update-initramfs -u -k all"
            )
    needs = {"/run/systemd/system": "--root needs a system that runs systemd"} | builder.root_needs
    for pattern, why in needs.items():
        if not any(ROOT.glob(pattern[1:])):
            raise Failure(why)


def check_boots(loader: Loader) -> None:
    """For whatever replaces their images."""
    if "ro" in block.mount_of(loader.folder).options:
        raise Failure(f"first: sudo mount -o remount,rw {loader.folder}")
    if loader.usual_boots:
        raise Failure("the next boot starts the kept kernel: see sudo mystrium check")
    for boot in loader.coming_boots:
        if not boot.initramfs:
            raise Failure(f"{boot.kernel} boots without an initramfs: see sudo mystrium check")


def check_loader(loader: Loader, options: ConvertOptions, device: Device) -> fstab.Mount:
    """Return the partition that the loader reads."""
    if not loader.can_convert_root:
        raise Failure(
            f"--root needs a Raspberry Pi's firmware, Armbian's U-Boot or GRUB. {ELSEWHERE}"
        )
    mount = block.mount_of(loader.folder)
    below = block.holding(loader.folder)
    if mount.target != str(loader.folder) or device in below or not below[0].attribute("partition"):
        raise Failure(
            f"{loader.folder} must be an unencrypted partition of its own: "
            f"{loader.without_partition}"
        )
    check_boots(loader)
    for boot in loader.coming_boots:
        if not argument(boot.arguments, "root") or "cryptopts=" in boot.arguments:
            raise Failure("the kernel's arguments must have root=, and no cryptopts=")
        if options.to == "none" and (word := NAMES_A_VOLUME.search(boot.arguments)):
            raise Failure(
                f"{word[0]} would have the boot wait for a volume that is gone. Take it out, once "
                f"/etc/crypttab has the root with x-initrd.attach: {loader.edit_arguments(boot)}"
            )
        if options.to == "mystrium" and not boot.system.modules(boot.release).has("mystrium"):
            raise Failure(
                f"Mystrium is not built for Linux {boot.release}: see sudo mystrium check"
            )
    return mount
