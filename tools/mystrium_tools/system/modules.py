# SPDX-License-Identifier: GPL-2.0-only
"""One kernel's modules and configuration, and which of our modules an algorithm needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .tree import inside, read_text

ESSENTIAL = ("mystrium", "mystrium_selftest")
BY_WORD = {
    "xymmer": "xymmer",
    "sanse": "xymmer_sanse",
    "gimli": "gimli",
    "chaskey": "chaskey_mac",
    "cryptmt3": "cryptmt3_stream",
    "mysterion": "mysterion_cipher",
}
XYMMER_INSIDE_A_MODE = re.compile(
    r"xymmer(:\d+)?-(?=mystrium|sanse)|(?:(?<=mystrium)|(?<=sanse))\(xymmer"
)
LISTED = re.compile(r"^(?:[^:\n]*/)?([^/:\n]+)\.ko[.a-z]*", re.MULTILINE)


def needed_for(algorithms: Iterable[str]) -> list[str]:
    """With those that they need in turn."""
    text = " ".join(algorithms).lower()
    rest = XYMMER_INSIDE_A_MODE.sub("", text)
    others = [module for word, module in BY_WORD.items() if word in rest]
    if "mystrium" in text or "xymmer" in text:
        return [*ESSENTIAL, *others]
    return [*others, ESSENTIAL[1]] if others else []


def listed(index: str) -> dict[str, str]:
    """The path of each module in modules.dep or modules.builtin, by its name with underscores."""
    return {match[1].replace("-", "_"): match[0] for match in LISTED.finditer(index)}


@dataclass
class Tree:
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
