# SPDX-License-Identifier: GPL-2.0-or-later
"""The swap that the running kernel uses."""

from pathlib import Path

from . import fstab
from .block import LIVE
from .tree import read_text


def active(machine: Path = LIVE) -> dict[str, int]:
    """The size of each area in KiB, by its path."""
    rows = map(str.split, read_text(machine / "proc/swaps").splitlines())
    return {fstab.unescape(row[0]): int(row[2]) for row in rows if row and row[0].startswith("/")}
