# SPDX-License-Identifier: GPL-2.0-or-later
"""mkinitcpio. Its images are named after a package, and only its presets know their release."""

from contextlib import suppress
from pathlib import Path

from ..base import programs
from ..base.errors import CannotTell
from ..host import kernel_image
from .builder import Builder

# A preset is a bash script. This prints a kernel or a release, a tab, and an image of it.
LIST_PRESET = """. "$0"
for preset in "${PRESETS[@]}"; do
    kver=${preset}_kver image=${preset}_image uki=${preset}_uki
    kver=${!kver:-$ALL_kver}
    printf '%s\\t%s\\n' "$kver" "${!image}" "$kver" "${!uki}"
done"""


class Mkinitcpio(Builder):
    name, priority, fails_for_other_kernels = "mkinitcpio", 30, True
    advice = (
        "/boot must be writable; and a preset that names a configuration file skips "
        "/etc/mkinitcpio.conf.d, so copy the MODULES line of mystrium.conf there into that file"
    )

    def evidence(self) -> str | None:
        return "/etc/mkinitcpio.conf exists" if self.system.has("/etc/mkinitcpio.conf") else None

    def images(self, release: str) -> list[Path]:
        images = []
        for preset in sorted(self.system.root.glob("etc/mkinitcpio.d/*.preset")):
            for line in programs.run("bash", "-c", LIST_PRESET, preset).splitlines():
                kernel, _, image = line.partition("\t")
                with suppress(CannotTell):  # the preset of a kernel that is gone
                    if image and release == self._release(kernel):
                        images.append(self.system.path(image))
        return images

    def update(self, release: str, image: str, force: bool = False) -> list[str]:
        return ["mkinitcpio", "-P"]

    def build(self, release: str, target: str) -> list[str]:
        return ["mkinitcpio", "-k", release, "-g", target]

    def _release(self, kernel: str) -> str:
        return kernel_image.release(self.system.path(kernel)) if kernel[:1] == "/" else kernel
