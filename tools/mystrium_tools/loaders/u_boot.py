# SPDX-License-Identifier: GPL-2.0-or-later
"""U-Boot as Armbian uses it: two fixed names, which are links or, on FAT, the files themselves."""

import re
import tempfile
from pathlib import Path

from ..base import files, programs
from ..base.errors import CannotTell
from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..host import initramfs, kernel_image
from ..host.system import System
from ..host.tree import edit, shell_settings
from .loader import Boot, Loader, argument, is_by_content

KERNELS, SETTINGS = ("Image", "zImage", "uImage"), "/boot/armbianEnv.txt"


class UBoot(Loader):
    name, priority, can_convert_root = "U-Boot", 20, True
    without_partition = (
        "move the root to another disk with armbian-install, or use an image that was built with "
        "BOOTFS_TYPE=ext4"
    )

    @classmethod
    def find(cls, system: System) -> Loader | None:
        if not system.has(SETTINGS) and not system.has("/boot/uInitrd"):
            return None
        kernels = _kernels(system)
        if not kernels or system.has("/boot/extlinux/extlinux.conf"):
            raise CannotTell("U-Boot goes by extlinux.conf, or /boot has neither Image nor zImage")
        # `env import -t` keeps a carriage return.
        pairs = (line.partition("=") for line in system.text(SETTINGS).split("\n"))
        settings = {name: value for name, _, value in pairs}
        arguments, folder = settings.get("extraargs", ""), system.root / "boot"
        if "rootdev" in settings:
            if settings["rootdev"].endswith("\r"):
                raise CannotTell(f"U-Boot may misread the CRLF line endings of {SETTINGS}")
            arguments = f"root={settings['rootdev']} {arguments}"
        images = ((folder / "uInitrd",),)
        return cls(system, folder, [Boot(system, kernel, images, arguments) for kernel in kernels])

    def settings(self) -> list[Path]:
        return [self.system.path(SETTINGS)]

    def edit_arguments(self, boot: Boot) -> str:
        return self.system.edit(SETTINGS)

    def without_root_argument(self, boot: Boot, wanted: str) -> Finding:
        text = f"{SETTINGS} has no rootdev={wanted}, so boot.scr chooses the root"
        return finding(UNKNOWN, text, self.edit_arguments(boot))

    def with_boot_encrypted(self, cipher_spec: str) -> Finding:
        # A tree that is not mounted is a copy, and does not show where its /boot came from.
        if not self.system.present_mount("/"):
            return super().with_boot_encrypted(cipher_spec)
        text = "holds /boot, and U-Boot cannot read an encrypted partition"
        return finding(FAIL, text, "# move /boot to an unencrypted first partition")

    def image_fault(self, image: Path) -> str | None:
        with image.open("rb") as file:
            is_wrapped = file.read(4) == initramfs.UIMAGE_MAGIC
        return None if is_wrapped else "lacks the header that U-Boot needs"

    def as_loaded(self, image: Path) -> bytes:
        return _wrapped(self.system, image)

    def describe_set_root(self, source: str) -> list[str]:
        is_kept = is_by_content(argument(self.arguments, "root"))
        return [] if is_kept else [f"- Put rootdev={source} in {SETTINGS}."]

    def set_root(self, source: str) -> None:
        def change(line: re.Match[str]) -> str:
            return line[0] if is_by_content(line[2]) else line[1] + source

        setting = re.compile(r"(?m)(^rootdev=|(?:^extraargs=|(?<= ))root=)(\S*)")
        edit(self.system.path(SETTINGS), lambda text: setting.sub(change, text))

    @classmethod
    def is_upset_by_update(cls, system: System, release: str) -> bool:
        """Armbian's hook makes uInitrd from whichever image was built last."""
        if not system.has("/boot/uInitrd") or len([*system.root.glob("lib/modules/*/kernel")]) == 1:
            return False
        if not (kernels := _kernels(system)):
            raise CannotTell("cannot tell which kernel U-Boot loads with /boot/uInitrd")
        return kernel_image.release(kernels[0], system.root) != release

    @classmethod
    def note_image(cls, system: System, image: Path, release: str) -> None:
        """For those who change kernels by moving the two links."""
        wrapped = system.path(f"/boot/uInitrd-{release}")
        if _arch(system) and wrapped.exists():
            files.replace(wrapped, _wrapped(system, image))


def _arch(system: System) -> str | None:
    return shell_settings(system.path("/etc/armbian-release")).get("INITRD_ARCH")


def _wrapped(system: System, image: Path) -> bytes:
    """As Armbian's hook makes it."""
    if not (arch := _arch(system)):
        raise CannotTell("/etc/armbian-release has no INITRD_ARCH, which U-Boot's header needs")
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as draft:
        kind = "-A", arch, "-O", "linux", "-T", "ramdisk", "-C", "gzip", "-n", "uInitrd"
        programs.run("mkimage", *kind, "-d", image, draft.name)
        return Path(draft.name).read_bytes()


def _kernels(system: System) -> list[Path]:
    return [path for name in KERNELS if (path := system.path(f"/boot/{name}")).is_file()]
