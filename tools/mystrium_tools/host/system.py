# SPDX-License-Identifier: GPL-2.0-or-later
"""A system in a folder, and the form that a command takes to reach it."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import block, fstab
from .block import LIVE, Device
from .initramfs import Initramfs
from .modules import Modules
from .tree import inside, read_text


@dataclass
class System:
    root: Path = LIVE

    @cached_property
    def machine(self) -> Path:
        """Where /dev, /proc and /sys are."""
        return self.root if (self.root / "sys/class/block").is_dir() else LIVE

    def path(self, name: str | Path) -> Path:
        return inside(self.root, name)

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))  # noqa: PTH110 (never raises)

    def text(self, name: str) -> str:
        return read_text(self.path(name))

    def name_of(self, path: Path) -> str:
        """As the system itself would call a file."""
        return str("/" / path.relative_to(self.root))

    def find(self, source: str) -> Path | None:
        return block.find(source, self.root, self.machine)

    def device(self, source: str) -> Device | None:
        return block.named(source, self.root, self.machine)

    def modules(self, release: str) -> Modules:
        return Modules(self.root, release)

    def lacking_in(self, image: Initramfs, names: Iterable[str]) -> list[str]:
        """Those of these modules that the image's kernel would have to load, and cannot."""
        return [
            name
            for release in image.releases()
            for name in dict.fromkeys(names)
            if name in self.modules(release).loadable and name not in image.modules(release)
        ]

    @cached_property
    def running_release(self) -> str:
        """Empty unless the kernel that runs is one of this system's."""
        release = read_text(self.machine / "proc/sys/kernel/osrelease").strip()
        return release if self.root == LIVE or self.modules(release or "-").path().is_dir() else ""

    def planned_mount(self, place: str) -> fstab.Mount | None:
        return fstab.at(fstab.read(self.path("/etc/fstab")), place)

    def present_mount(self, place: str) -> fstab.Mount | None:
        return fstab.at(fstab.read(self.machine / "proc/mounts"), self.root / place.lstrip("/"))

    def sudo(self, *commands: str) -> str:
        chroot = "" if self.root == LIVE else f"chroot {shlex.quote(str(self.root))} "
        return " && ".join(f"sudo {chroot}{command}" for command in commands)

    def edit(self, name: str) -> str:
        return self.sudo(f"${{EDITOR:-vi}} {shlex.quote(name)}")

    def sed(self, name: str, script: str) -> str:
        return self.sudo(f"sed -i {shlex.quote(script)} {shlex.quote(name)}")

    def install(self, debian: str, fedora: str, arch: str) -> str:
        if self.has("/etc/debian_version"):
            return self.sudo(f"apt install {debian}")
        is_arch = self.has("/etc/pacman.conf")
        return self.sudo(f"pacman -S {arch}" if is_arch else f"dnf install {fedora}")
