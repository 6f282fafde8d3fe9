# SPDX-License-Identifier: GPL-2.0-or-later
"""One kernel's modules and configuration."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .tree import inside, read_text

LISTED = re.compile(r"^(?:[^:\n]*/)?([^/:\n]+)\.ko[.a-z]*", re.MULTILINE)


def listed(index: str) -> dict[str, str]:
    """The path of each module in modules.dep or modules.builtin, by its name with underscores."""
    return {match[1].replace("-", "_"): match[0] for match in LISTED.finditer(index)}


@dataclass
class Modules:
    root: Path
    release: str

    def path(self, name: str = "") -> Path:
        return inside(self.root, f"/lib/modules/{self.release}/{name}")

    @cached_property
    def built_in(self) -> set[str]:
        return set(listed(read_text(self.path("modules.builtin"))))

    @cached_property
    def loadable(self) -> dict[str, str]:
        return listed(read_text(self.path("modules.dep")))

    def file(self, module: str) -> Path | None:
        path = self.path(self.loadable[module]) if module in self.loadable else None
        return path if path and path.is_file() and path.stat().st_size else None

    def has(self, module: str) -> bool:
        return module in self.built_in or bool(self.file(module))

    @cached_property
    def config(self) -> str:
        """Empty if it cannot be found."""
        boot = inside(self.root, f"/boot/config-{self.release}")
        paths = (boot, self.path("config"), self.path("build/.config"))
        return next(filter(None, map(read_text, paths)), "")

    def is_set(self, pattern: str) -> bool:
        return bool(re.search(rf"\nCONFIG_({pattern})=y", f"\n{self.config}"))
