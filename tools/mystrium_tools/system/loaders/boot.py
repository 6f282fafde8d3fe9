# SPDX-License-Identifier: GPL-2.0-only
"""What the models of the boot loaders answer with."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .. import kernel_image

PI, U_BOOT, GRUB, PLAIN = "the Raspberry Pi's firmware", "U-Boot", "GRUB", "the boot loader"


@dataclass(frozen=True)
class Boot:
    system: Path
    kernel: Path
    # Each choice is a list of files that are loaded together. Every choice must be sound.
    initramfs: tuple[tuple[Path, ...], ...]
    arguments: str  # empty if they are not known
    cmdline: Path | None = None  # the file with nothing but those
    device_tree: Path | None = None
    auto_initramfs: Path | None = None  # the one that a Pi's own hooks keep up to date

    @cached_property
    def release(self) -> str:
        """Raises CannotTell."""
        return kernel_image.release(self.kernel, self.system)

    @property
    def root_argument(self) -> str:
        return str(["", *re.findall(r"(?<!\S)root=(\S*)", self.arguments)][-1]).replace('"', "")


@dataclass(frozen=True)
class Loader:
    kind: str
    system: Path
    folder: Path
    boots: list[Boot]  # several, if the choice is not ours to know
    displaced: list[Boot] = field(default_factory=list)  # while mystrium-fallback's set boots

    @property
    def arguments(self) -> str:
        return " ".join(boot.arguments for boot in self.boots)

    @property
    def is_fallback(self) -> bool:
        return bool(self.displaced)

    @property
    def other_releases(self) -> list[str]:
        """Those that are installed, and that it will not start unless someone tells it to."""
        installed = {path.name.partition("-")[2] for path in packaged_kernels(self.system)}
        others = installed - {boot.release for boot in (*self.boots, *self.displaced)}
        return sorted(others, key=kernel_image.version_key)


def packaged_kernels(system: Path) -> list[Path]:
    leftover = re.compile(r".*(-0-rescue-.*|\.(old|bak|sig|dpkg-.*))")
    found = sorted(system.glob("boot/vmlinu[xz]-*"))
    return [path for path in found if path.is_file() and not leftover.fullmatch(path.name)]
