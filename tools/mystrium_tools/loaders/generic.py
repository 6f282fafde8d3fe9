# SPDX-License-Identifier: GPL-2.0-or-later
"""A loader of which we know nothing, so that it may start any kernel in /boot."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..host.system import System
from ..host.tree import read_text, shell_settings
from .loader import Boot, Loader, packaged_kernels


class Generic(Loader):
    name, priority = "the boot loader", 99

    @classmethod
    def find(cls, system: System) -> Loader | None:
        boots = every_boot(system)
        return cls(system, system.root / "boot", boots) if boots else None


def every_boot(system: System) -> list[Boot]:
    arguments = _arguments(system)
    return [Boot(system, kernel, ((image,),), arguments) for kernel, image in _pairs(system)]


def _pairs(system: System) -> Iterator[tuple[Path, Path]]:
    for kernel in packaged_kernels(system):
        suffix = kernel.name.partition("-")[2]  # on Arch, a package's name
        names = (f"initrd.img-{suffix}", f"initramfs-{suffix}.img", f"initrd-{suffix}")
        images = [kernel.with_name(name) for name in names]
        usual = images[0 if system.has("/etc/debian_version") else 1]
        yield kernel, next(filter(Path.exists, images), usual)
    for pattern in ("boot/*/*/linux", "boot/efi/*/*/linux", "efi/*/*/linux"):  # kernel-install's
        for kernel in sorted(filter(Path.is_file, system.root.glob(pattern))):
            yield kernel, min(kernel.parent.glob("initrd*"), default=kernel.with_name("initrd"))


def _arguments(system: System) -> str:
    """From every place that may have them. The last root= counts, so the running ones go first."""
    root = system.root
    words = [read_text(system.machine / "proc/cmdline")] if system.running_release else []
    grub = shell_settings(root / "etc/default/grub", *sorted(root.glob("etc/default/grub.d/*.cfg")))
    words += (grub.get(f"GRUB_CMDLINE_LINUX{suffix}", "") for suffix in ("", "_DEFAULT"))
    words.append(system.text("/etc/kernel/cmdline"))
    for entry in sorted(root.glob("boot/loader/entries/*.conf")):
        words += re.findall(r"(?m)^options\s(.*)", read_text(entry))
    return " ".join(" ".join(words).split())
