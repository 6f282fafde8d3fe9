# SPDX-License-Identifier: GPL-2.0-or-later
"""What the root needs of a kernel. verdict/ is the judge of whether it gets that."""

from dataclasses import dataclass
from pathlib import Path

from ..base.findings import FAIL, UNKNOWN, has
from ..host.system import System
from ..loaders import pi
from ..loaders.pi_firmware import BootFiles
from ..verdict import boots, roles
from ..verdict.volumes import Volume, modules_of, survey


@dataclass(frozen=True)
class RootVolume:
    system: System
    volumes: list[Volume]  # those of ours that the root lies on
    is_certain: bool  # that there are no others

    @classmethod
    def of(cls, system: System) -> "RootVolume":
        roles.assign(system, found := survey(system), "")
        is_traced = all(volume.is_early is not None for volume in found.ours)
        roots = [volume for volume in found.ours if volume.is_root]
        return cls(system, roots, is_traced and not has(UNKNOWN, found.findings))

    @property
    def recipe(self) -> list[str]:
        """Once this has changed, an older initramfs may not open the root."""
        return [f"{v.name} {v.entry and v.entry.source} {v.algorithms[0]}" for v in self.volumes]

    def has_modules(self, release: str) -> bool:
        return all(map(self.system.modules(release).has, modules_of(self.volumes)))

    def fault(self, firmware: Path, files: BootFiles) -> str | None:
        """Why these files may not open the root."""
        boot = pi.as_boot(self.system, files)
        findings = boots.check_files(
            pi.PiFirmware(self.system, firmware, [boot]), boot, self.volumes
        )
        return next((found.text for found in findings if found.level in (FAIL, UNKNOWN)), None)
