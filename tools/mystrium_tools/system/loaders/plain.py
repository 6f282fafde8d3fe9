# SPDX-License-Identifier: GPL-2.0-only
"""A /boot with a pair of files for each release. Only of GRUB do we know which it will choose."""

import re
from collections.abc import Iterator
from pathlib import Path

from .. import NotMounted
from ..tree import inside, read_text, shell_settings
from .boot import GRUB, PLAIN, Boot, Loader, packaged_kernels

GRUB_ENTRY = re.compile(
    r"^\s*linux(?:efi|16)?\s+(\S+)(.*)\n(?:\s*echo.*\n)*(?:\s*initrd(?:efi|16)?\s+(.*))?", re.M
)


def find(root: Path, machine: Path) -> Loader:
    folder = root / "boot"
    if boots := _grub_default(root):
        return Loader(GRUB, root, folder, boots)
    arguments = _arguments(root, machine)
    if not (boots := [Boot(root, k, ((i,),), arguments) for k, i in _pairs(root)]):
        raise NotMounted(f"there is no kernel in {folder}", "/boot")
    return Loader(GRUB if (folder / "grub/grub.cfg").exists() else PLAIN, root, folder, boots)


def _grub_default(root: Path) -> list[Boot]:
    """The first entry, unless the menu or grub-reboot has another to go by."""
    config = read_text(root / "boot/grub/grub.cfg")
    defaults = set(re.findall(r"set default=\"?([^\"\n]*)", config)) - {"${next_entry}"}
    asked_once = re.search(r"(?m)^next_entry=.", read_text(root / "boot/grub/grubenv"))
    if defaults - {"0"} or asked_once or not (entry := GRUB_ENTRY.search(config)):
        return []

    def file(name: str) -> Path:  # GRUB's names start at the top of whatever holds /boot
        return inside(root, f"/boot/{name.rpartition('/boot/')[2]}")

    images = tuple(map(file, (entry[3] or "").split()))
    return [Boot(root, file(entry[1]), (images,) if images else (), entry[2].strip())]


def _pairs(root: Path) -> Iterator[tuple[Path, Path]]:
    for kernel in packaged_kernels(root):
        suffix = kernel.name.partition("-")[2]  # on Arch, a package's name
        names = (f"initrd.img-{suffix}", f"initramfs-{suffix}.img", f"initrd-{suffix}")
        images = [kernel.with_name(name) for name in names]
        usual = images[0 if (root / "usr/sbin/update-initramfs").exists() else 1]
        yield kernel, next(filter(Path.exists, images), usual)
    for pattern in ("boot/*/*/linux", "boot/efi/*/*/linux", "efi/*/*/linux"):  # kernel-install's
        for kernel in sorted(filter(Path.is_file, root.glob(pattern))):
            yield kernel, min(kernel.parent.glob("initrd*"), default=kernel.with_name("initrd"))


def _arguments(root: Path, machine: Path) -> str:
    """Every place that may have them. The last root= counts, so the settings follow today's."""
    release = read_text(machine / "proc/sys/kernel/osrelease").strip()
    is_running = root == Path("/") or (release and inside(root, f"/lib/modules/{release}").is_dir())
    words = [read_text(machine / "proc/cmdline")] if is_running else []
    grub = shell_settings(root / "etc/default/grub", *sorted(root.glob("etc/default/grub.d/*.cfg")))
    words += (grub.get(f"GRUB_CMDLINE_LINUX{suffix}", "") for suffix in ("", "_DEFAULT"))
    words.append(read_text(root / "etc/kernel/cmdline"))
    for entry in sorted(root.glob("boot/loader/entries/*.conf")):
        words += re.findall(r"(?m)^options\s(.*)", read_text(entry))
    return " ".join(" ".join(words).split())
