# SPDX-License-Identifier: GPL-2.0-or-later
"""What every boot loader's model answers, and the answers that fit most loaders."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from ..base.errors import CannotTell
from ..base.findings import NOTE, Finding, finding
from ..host import kernel_image
from ..host.system import System


class NotMounted(CannotTell):
    def __init__(self, message: str, place: str) -> None:
        super().__init__(message)
        self.place = place


def argument(arguments: str, name: str) -> str:
    """The value of NAME= among a kernel's arguments, where the last one counts."""
    return str(["", *re.findall(rf"(?<!\S){name}=(\S*)", arguments)][-1]).replace('"', "")


def is_by_content(source: str) -> bool:
    """Then it names a file system alike inside a volume and outside."""
    return source.startswith(("UUID=", "LABEL=", "/dev/disk/by-uuid/", "/dev/disk/by-label/"))


@dataclass(frozen=True)
class Boot:
    system: System
    kernel: Path
    # Each choice is a list of files that are loaded together. Every choice must be sound.
    initramfs: tuple[tuple[Path, ...], ...]
    arguments: str  # empty if they are not known
    cmdline: Path | None = None  # the file that holds nothing but the arguments
    device_tree: Path | None = None
    auto_initramfs: Path | None = None  # where the loader looks for an image that is not named

    @cached_property
    def release(self) -> str:
        """Raises CannotTell."""
        return kernel_image.release(self.kernel, self.system.root)


@dataclass(frozen=True)
class Loader:
    name: ClassVar[str]
    priority: ClassVar[int]  # the lowest is asked first
    can_convert_root: ClassVar[bool] = False  # then it has set_root()
    without_partition: ClassVar[str] = "move it to a partition of its own"  # of its folder
    depends_on_board: ClassVar[bool] = False  # several boots mean that the board is unknown
    has_file_times: ClassVar[bool] = True  # an image's time says whether it is up to date

    system: System
    folder: Path
    boots: list[Boot]  # several, if the loader's choice cannot be known
    usual_boots: list[Boot] = field(default_factory=list)  # while it starts a kept kernel instead
    # Those that it goes on to by itself, each with when, such as "after a tryboot"
    later_boots: list[tuple[Boot, str]] = field(default_factory=list)

    @classmethod
    def find(cls, system: System) -> "Loader | None":
        raise NotImplementedError

    @property
    def arguments(self) -> str:
        return " ".join(boot.arguments for boot in self.boots)

    @property
    def coming_boots(self) -> list[Boot]:
        return [*self.boots, *(boot for boot, _ in self.later_boots)]

    @property
    def other_releases(self) -> list[str]:
        """Those that are installed, and that it will not start unless someone tells it to."""
        installed = {path.name.partition("-")[2] for path in packaged_kernels(self.system)}
        others = installed - {boot.release for boot in (*self.coming_boots, *self.usual_boots)}
        return sorted(others, key=kernel_image.version_key)

    def settings(self) -> list[Path]:
        """The text files that it reads, and that people edit."""
        return []

    def edit_arguments(self, boot: Boot) -> str:
        """The command with which a user changes the kernel's arguments."""
        if not self.system.has("/etc/debian_version"):
            return "# change the kernel's arguments, as with grubby --update-kernel=ALL"
        return f"{self.system.edit('/etc/default/grub')} && {self.system.sudo('update-grub')}"

    def add_initramfs(self, boot: Boot) -> tuple[Path | None, str]:
        """For a boot without one: where to build the image, and the command that has it loaded."""
        return None, self.system.sudo("update-grub")

    def without_root_argument(self, boot: Boot, wanted: str) -> Finding:
        return finding(NOTE, "the kernel's arguments were not found, so root= was not checked")

    def with_boot_encrypted(self, cipher_spec: str) -> Finding:
        """Its text follows the name of the volume that holds /boot."""
        return finding(NOTE, "holds /boot, so the boot loader must take its kernel from elsewhere")

    def image_fault(self, image: Path) -> str | None:
        """Why the loader would not take an image that Linux would, as a predicate."""
        return None

    def as_loaded(self, image: Path) -> bytes:
        """A builder's image, in the form in which it takes that."""
        return image.read_bytes()

    def gets_updates(self, boot: Boot, image: Path) -> bool:
        """Does the builder's usual update reach this image?"""
        return True

    @classmethod
    def is_upset_by_update(cls, system: System, release: str) -> bool:
        """Would the builder's usual update of this release spoil what is loaded for another?

        This is asked of every kind of loader, even where find() fails. Raises CannotTell.
        """
        return False

    @classmethod
    def note_image(cls, system: System, image: Path, release: str) -> None:
        """Do what is safe of the hooks' work, for an image that was built without them."""

    def describe_set_root(self, source: str) -> list[str]:
        return []

    def set_root(self, source: str) -> None:
        """Unless root= names the file system by its content."""
        raise NotImplementedError


def packaged_kernels(system: System) -> list[Path]:
    leftover = re.compile(r".*(-0-rescue-.*|\.(old|bak|sig|dpkg-.*))")
    found = sorted(system.root.glob("boot/vmlinu[xz]-*"))
    return [path for path in found if path.is_file() and not leftover.fullmatch(path.name)]
