# SPDX-License-Identifier: GPL-2.0-or-later
"""What every initramfs builder answers, and the answers that fit most builders."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ..base import files
from ..base.findings import Finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from ..host.system import System
from ..host.tree import edit, shell_settings, with_lines

UPDATE_INITRAMFS = "/usr/sbin/update-initramfs"  # Debian's, which dracut may provide too


@dataclass(frozen=True)
class Builder:
    """Its commands, and the paths in them, are as the system itself would give them."""

    name: ClassVar[str]
    priority: ClassVar[int]  # the lowest is asked first
    # If it has a stub for the converter: patterns of what that needs, each with what to say instead
    root_needs: ClassVar[dict[str, str]] = {}
    early_option: ClassVar[str] = "x-initrd.attach"  # of a crypttab line that its images open
    can_override_root: ClassVar[bool] = False  # its stub can overrule root= during the boot
    clevis: ClassVar[tuple[str, str]] = "luks", "/usr/bin/clevis"  # clevis-PACKAGE, and a pattern
    image_files: ClassVar[tuple[str, ...]] = ()  # the names of those that it reads in an image
    copies_crypttab: ClassVar[bool] = False  # its images open only what their own crypttab names
    fails_for_other_kernels: ClassVar[bool] = False  # so its exit status says nothing
    advice: ClassVar[str] = "/boot must be writable"  # for when an update has no effect

    system: System

    def evidence(self) -> str | None:
        """What shows that it builds this system's images."""
        raise NotImplementedError

    def kernel_hook(self) -> str | None:
        """What shows that it builds for new kernels, even where another builder is in charge."""
        return None

    def images(self, release: str) -> list[Path]:
        """The images that it would make for a release. They need not exist."""
        raise NotImplementedError

    def update(self, release: str, image: str, force: bool = False) -> list[str]:
        """Rebuild a packaged image and tell the loader; with force, even if updates are off."""
        raise NotImplementedError

    def build(self, release: str, target: str) -> list[str]:
        """Build an image elsewhere, without the hooks that tell the boot loader."""
        raise NotImplementedError

    def has_built(self, image: Initramfs) -> bool:
        """Is there a sign of it in the image?"""
        return False

    def starts_converter(self, image: Initramfs) -> bool:
        """Before anything opens or checks the root?"""
        return False

    def always_include(self, modules: Iterable[str]) -> None:
        """Have each later image hold these, where its kernel has them."""

    def has_network(self, image: Initramfs, arguments: str) -> bool:
        return True

    def before_rescue_build(self) -> list[str]:
        """Shell commands that keep it from picking drivers by the running root's disk."""
        return []

    def resume_source(self) -> str:
        """As its settings name it; "auto" stands for the largest swap area in use."""
        return "none"

    def line_faults(self, entry: Entry, is_root: bool, is_plain: bool) -> Iterator[Finding]:
        """Why it would drop or misread this line of crypttab."""
        yield from ()

    def updates_are_off(self) -> bool:
        settings = shell_settings(self.system.path("/etc/initramfs-tools/update-initramfs.conf"))
        return settings.get("update_initramfs") == "no"

    def add_settings(self, name: str, *lines: str) -> None:
        """Those that the file lacks. A carriage return would be part of a line."""
        files.make_folder((path := self.system.path(name)).parent)
        edit(path, lambda t: with_lines(t, *(new for new in lines if new not in t.split("\n"))))

    def update_initramfs(self, release: str, force: bool) -> list[str]:
        # -u succeeds, and does nothing, if updates are off or there is no image.
        works = not self.updates_are_off() and self.system.has(f"/boot/initrd.img-{release}")
        return ["update-initramfs", "-c" if force and not works else "-u", "-k", release]
