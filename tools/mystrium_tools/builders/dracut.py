# SPDX-License-Identifier: GPL-2.0-or-later
"""dracut. mkinitramfs proves nothing against it: that stays when dracut moves in."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from ..host.initramfs import Initramfs
from .builder import UPDATE_INITRAMFS, Builder

KERNEL_HOOK = "/etc/kernel/postinst.d/dracut"
MODULES, SETTINGS = "/usr/lib/dracut/modules.d", "/etc/dracut.conf.d/mystrium.conf"


class Dracut(Builder):
    name, priority = "dracut", 10
    clevis, image_files = ("dracut", f"{MODULES}/*clevis-pin-tang"), ("init",)
    root_needs: ClassVar = {
        "/usr/lib/systemd/systemd-cryptsetup": "first: sudo apt install systemd-cryptsetup",
        "/usr/sbin/cryptsetup": "first: sudo apt install cryptsetup",
        f"{MODULES}/*mystrium-convert": "first install Mystrium's tools",
    }

    def evidence(self) -> str | None:
        if self._has_updater():
            return f"{UPDATE_INITRAMFS} runs dracut"
        return None if self.system.has(UPDATE_INITRAMFS) else self.kernel_hook()

    def kernel_hook(self) -> str | None:
        is_active = self.system.has(KERNEL_HOOK) and self.system.has("/usr/bin/dracut")
        return f"{KERNEL_HOOK} runs dracut for each new kernel" if is_active else None

    def images(self, release: str) -> list[Path]:
        names = f"initrd.img-{release}", f"initramfs-{release}.img", f"initrd-{release}"
        return [self.system.root / "boot" / name for name in names]

    def update(self, release: str, image: str, force: bool = False) -> list[str]:
        if self._has_updater():
            return self.update_initramfs(release, force)
        return self.build(release, image)

    def build(self, release: str, target: str) -> list[str]:
        return ["dracut", "--quiet", "--force", "--kver", release, *filter(None, [target])]

    def has_built(self, image: Initramfs) -> bool:
        return image.has_program("dracut-lib.sh")

    def starts_converter(self, image: Initramfs) -> bool:
        return "mystrium-convert.target" in image.text("init")

    def always_include(self, modules: Iterable[str]) -> None:
        known = self.system.modules(self.system.running_release).loadable
        present = (module for module in modules if module.replace("-", "_") in known)
        self.add_settings(SETTINGS, *(f'add_drivers+=" {module} "' for module in present))

    def has_network(self, image: Initramfs, arguments: str) -> bool:
        return bool(re.search(r"(?<!\S)(rd\.neednet(=1)?|ip=\S+)(?!\S)", arguments))

    def _has_updater(self) -> bool:
        return bool(re.search(r"(?m)^[^#\n]*dracut.* --force", self.system.text(UPDATE_INITRAMFS)))
