# SPDX-License-Identifier: GPL-2.0-or-later
"""The running kernel's crypto drivers."""

import re
from dataclasses import dataclass
from pathlib import Path

from .block import LIVE
from .tree import read_text


@dataclass(frozen=True)
class Driver:
    name: str
    priority: int
    users: int


def of(names: set[str], machine: Path = LIVE) -> list[Driver]:
    """The drivers that have one of these algorithm or driver names, the preferred one first."""
    entries = read_text(machine / "proc/crypto").split("\n\n")
    tables = (dict(re.findall(r"(?m)^(\w+)\s*: (\S+)$", entry)) for entry in entries)
    drivers = (
        Driver(table["driver"], int(table["priority"]), int(table["refcnt"]) - 1)
        for table in tables
        if names & {table.get("name"), table.get("driver")}
    )
    return sorted(drivers, key=lambda driver: -driver.priority)
