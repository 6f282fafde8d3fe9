# SPDX-License-Identifier: GPL-2.0-only
"""What the root needs of a kernel. mystrium-check is the judge of whether it gets that."""

from dataclasses import dataclass
from pathlib import Path

from ..check import boots, roles, volumes
from ..check.report import FAIL, UNKNOWN, Report
from ..check.system import System
from ..check.volumes import Volume
from ..system.loaders import pi
from ..system.modules import Tree
from ..system.pi_firmware import BootFiles


@dataclass(frozen=True)
class Needs:
    system: System
    volumes: list[Volume]  # those of ours that the root lies on
    certain: bool  # that there are no others

    @classmethod
    def of(cls, root: Path) -> "Needs":
        system, report = System(root), Report()
        found = volumes.survey(system, report)
        roles.assign(system, found, "")
        certain = not report.has(UNKNOWN) and all(v.is_early is not None for v in found.ours)
        return cls(system, [volume for volume in found.ours if volume.is_root], certain)

    @property
    def recipe(self) -> list[str]:
        """Once this has changed, an older initramfs may not open the root."""
        return [
            f"{volume.name} {volume.entry and volume.entry.source} {volume.algorithms[0]}"
            for volume in self.volumes
        ]

    def are_built(self, release: str) -> bool:
        return all(map(Tree(self.system.root, release).has, boots.needed(self.volumes)))

    def fault(self, files: BootFiles) -> str | None:
        """Why these files may not open the root."""
        report = Report()
        boots.check_files(
            self.system, pi.as_boot(self.system.root, files), self.volumes, False, report
        )
        return next((f.text for f in report.findings if f.level in (FAIL, UNKNOWN)), None)
