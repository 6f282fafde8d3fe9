# SPDX-License-Identifier: GPL-2.0-or-later
"""/etc/fstab, and /proc/mounts, which has the same form."""

import re
from dataclasses import dataclass
from pathlib import Path

from .tree import read_text


@dataclass(frozen=True)
class Mount:
    line: int  # from 1, counting line feeds only
    source: str
    target: str  # without a trailing slash
    type: str
    options: tuple[str, ...]


def unescape(field: str) -> str:
    return re.sub(r"\\([0-3][0-7]{2})", lambda match: chr(int(match[1], 8)), field)


def parse(text: str) -> list[Mount]:
    mounts = []
    for number, line in enumerate(text.split("\n"), 1):
        fields = [unescape(field) for field in line.split()]
        if len(fields) >= 2 and not fields[0].startswith("#"):
            source, target, kind, options = [*fields, *["auto", "defaults"][len(fields) - 2 :]][:4]
            target = target.rstrip("/") or "/"
            mounts.append(Mount(number, source, target, kind, tuple(options.split(","))))
    return mounts


def read(path: Path) -> list[Mount]:
    """A missing file has no mounts."""
    return parse(read_text(path))


def at(mounts: list[Mount], target: str | Path) -> Mount | None:
    """The last mount on a directory, which hides any before it."""
    return next((mount for mount in reversed(mounts) if mount.target == str(target)), None)
