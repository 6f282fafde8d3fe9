# SPDX-License-Identifier: GPL-2.0-only
"""U-Boot as Armbian uses it: two fixed names, which are links or, on FAT, the files themselves."""

from pathlib import Path

from .. import CannotTell
from ..tree import inside, read_text
from .boot import U_BOOT, Boot, Loader

KERNELS = ("Image", "zImage", "uImage")


def find(root: Path) -> Loader | None:
    folder = root / "boot"
    if not (folder / "armbianEnv.txt").exists() and not inside(root, "/boot/uInitrd").exists():
        return None
    kernels = [path for name in KERNELS if (path := inside(root, f"/boot/{name}")).is_file()]
    if not kernels or (folder / "extlinux/extlinux.conf").exists():
        raise CannotTell("U-Boot loads neither /boot/Image nor zImage, or goes by extlinux.conf")
    # `env import -t` keeps a carriage return.
    pairs = (line.partition("=") for line in read_text(folder / "armbianEnv.txt").split("\n"))
    settings = {name: value for name, _, value in pairs}
    if settings.keys() & {"\ufeffrootdev", "\ufeffextraargs"}:
        raise CannotTell("U-Boot may misread the byte order mark of /boot/armbianEnv.txt")
    arguments = settings.get("extraargs", "")
    if "rootdev" in settings:
        if settings["rootdev"].endswith("\r"):
            raise CannotTell("U-Boot may misread the CRLF line endings of /boot/armbianEnv.txt")
        arguments = f"root={settings['rootdev']} {arguments}"
    boots = [Boot(root, kernel, ((folder / "uInitrd",),), arguments) for kernel in kernels]
    return Loader(U_BOOT, root, folder, boots)
