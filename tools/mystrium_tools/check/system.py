# SPDX-License-Identifier: GPL-2.0-only
"""The system that is being checked, and the commands that fix things on it."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..system import KEPT_FOLDER, block, fstab, kernel_image
from ..system.block import LIVE
from ..system.loaders import Boot
from ..system.modules import Tree
from ..system.tree import inside, read_text, shell_settings

INITRAMFS_TOOLS, DRACUT, MKINITCPIO = "initramfs-tools", "dracut", "mkinitcpio"
TOOLS_FOLDER = "/etc/initramfs-tools"


def output(*command: str | Path) -> str | None:
    """None if it fails, or is not installed."""
    path = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
    try:
        process = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"LC_ALL": "C", "PATH": path},
        )
    except FileNotFoundError:
        return None
    return None if process.returncode else os.fsdecode(process.stdout)


@dataclass
class System:
    root: Path

    @cached_property
    def machine(self) -> Path:
        """Where /dev, /proc and /sys are."""
        return self.root if (self.root / "sys/class/block").is_dir() else LIVE

    def path(self, name: str | Path) -> Path:
        return inside(self.root, name)

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))  # noqa: PTH110 (never raises)

    def name_of(self, path: Path) -> str:
        """As the system itself would call a file."""
        return str("/" / path.relative_to(self.root))

    def find(self, source: str) -> Path | None:
        return block.find(source, self.root, self.machine)

    @cached_property
    def running(self) -> str:
        """The kernel that runs, if it is one of this system's."""
        release = read_text(self.machine / "proc/sys/kernel/osrelease").strip()
        return (
            release if self.root == LIVE or Tree(self.root, release or "-").path().is_dir() else ""
        )

    @cached_property
    def mounts(self) -> list[fstab.Mount]:
        return fstab.read(self.machine / "proc/mounts")

    @cached_property
    def builder(self) -> str:
        updater = self.path("/usr/sbin/update-initramfs")
        if updater.exists():  # dracut may bring one of its own
            is_dracuts = re.search(r"(?m)^[^#\n]*dracut.* --force", read_text(updater))
            return DRACUT if is_dracuts else INITRAMFS_TOOLS
        return MKINITCPIO if self.has("/etc/mkinitcpio.conf") else DRACUT

    def sudo(self, *commands: str) -> str:
        chroot = "" if self.root == LIVE else f"chroot {shlex.quote(str(self.root))} "
        return " && ".join(f"sudo {chroot}{command}" for command in commands)

    def edit(self, name: str) -> str:
        return self.sudo(f"${{EDITOR:-vi}} {shlex.quote(name)}")

    def install(self, debian: str, fedora: str, arch: str) -> str:
        if self.has("/etc/debian_version"):
            return self.sudo(f"apt install {debian}")
        return self.sudo(
            f"pacman -S {arch}" if self.has("/etc/pacman.conf") else f"dnf install {fedora}"
        )

    def headers(self, release: str) -> str:
        tree, quoted = Tree(self.root, release), shlex.quote(release)
        if tree.path("build/Makefile").exists() or self.has(f"/usr/src/linux-headers-{release}"):
            return ""
        package = shlex.quote(read_text(tree.path("pkgbase")).strip() or "linux")
        debian = f"linux-headers-{quoted}"
        if self.has("/etc/armbian-release"):  # 6.6.60-current-sunxi64
            debian = f"linux-headers-{shlex.quote(release.partition('-')[2])}"
        return self.install(debian, f"kernel-devel-{quoted}", f"{package}-headers")

    def build(self, release: str, again: bool = False) -> str:
        versions = (
            path.name.partition("-")[2] for path in self.root.glob("usr/src/mystrium-[0-9]*")
        )
        if not (version := max(versions, key=kernel_image.version_key, default=None)):
            where = "" if self.root == LIVE else ", inside that system"
            return self.sudo(f"make -C SOURCE install  # SOURCE is a clone of Mystrium{where}")
        package = f"--force {shlex.quote(f'mystrium/{version}')} -k {shlex.quote(release)}"
        return self.sudo(*[f"dkms build {package}"] * again, f"dkms install {package}")

    def pack(self, boot: Boot, image: Path | None = None) -> str:
        """The command that rewrites the very image that is loaded."""
        image = image or next((choice[-1] for choice in boot.initramfs), boot.auto_initramfs)
        if image and KEPT_FOLDER in image.parts:
            return self.sudo("mystrium-fallback off") + "  # once the usual kernel is mended"
        commands = [
            f"mount -o remount,rw {place}"
            for place in ("/boot", "/boot/firmware")
            if (mount := fstab.at(self.mounts, self.root / place[1:])) and "ro" in mount.options
        ]
        # dep would pick the drivers of the rescue machine.
        if self.root != LIVE and self.initramfs_settings.get("MODULES") == "dep":
            commands.append(f"sh -c 'echo MODULES=most >{TOOLS_FOLDER}/conf.d/zz-rescue'")
        release = shlex.quote(boot.release)
        if image and boot.cmdline and not self._hooks_copy(boot, image):
            name = shlex.quote(self.name_of(image))
            make = "mkinitramfs -o" if self.builder == INITRAMFS_TOOLS else "dracut --force"
            return self.sudo(*commands, f"{make} {name}.new {release}", f"mv {name}.new {name}")
        return self.sudo(*commands, self.update(boot.release))

    def update(self, release: str) -> str:
        if self.builder == MKINITCPIO:
            return "mkinitcpio -P"
        if not self.has("/usr/sbin/update-initramfs"):
            return f"dracut --force --kver {shlex.quote(release)}"
        # -u succeeds, and does nothing, if it is switched off or there is no image.
        settings = shell_settings(self.path("/etc/initramfs-tools/update-initramfs.conf"))
        works = settings.get("update_initramfs") != "no" and self.has(f"/boot/initrd.img-{release}")
        return f"update-initramfs {'-u' if works else '-c'} -k {shlex.quote(release)}"

    @cached_property
    def initramfs_settings(self) -> dict[str, str]:
        folder = self.path(TOOLS_FOLDER)
        return shell_settings(folder / "initramfs.conf", *sorted(folder.glob("conf.d/*")))

    def _hooks_copy(self, boot: Boot, image: Path) -> bool:
        """Raspberry Pi OS copies the newest release of each flavour, to the name of its choice."""
        flavour = boot.release.rpartition("-rpi-")[2]
        rivals = (
            path.name.partition("-")[2] for path in self.root.glob(f"boot/vmlinuz-*-rpi-{flavour}")
        )
        settings = shell_settings(self.path("/etc/default/raspi-firmware"))
        return (
            image == boot.auto_initramfs
            and image.parent.name == "firmware"
            and settings.get("INITRAMFS", "auto") == "auto"
            and boot.release == max(rivals, key=kernel_image.version_key, default=None)
        )
