# SPDX-License-Identifier: GPL-2.0-or-later
"""The volumes that cryptsetup, integritysetup and mystrium-open have opened."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..base import programs
from ..base.errors import Failure
from . import block
from .system import System
from .tree import read_text

STANDBY_RECORDS = "run/mystrium-standby"


@dataclass
class Mapping:
    name: str
    device: Path | None = None
    algorithms: list[str] = field(default_factory=list)  # the data's first; none if unreadable
    sector_size: int | None = None
    is_in_standby: bool = False


def _status(system: System, kind: str, name: str) -> str:
    if kind == "STANDBY":
        return read_text(system.machine / STANDBY_RECORDS / name)
    return programs.run("integritysetup" if kind == "INTEGRITY" else "cryptsetup", "status", name)


def open_mappings(system: System) -> list[Mapping]:
    mappings = []
    for device in block.mappings(system.machine):
        kind = re.match(r"CRYPT-([A-Z0-9]*)", device.attribute("dm/uuid"))
        if not kind or kind[1] in ("SUBDEV", "TEMP", "VERITY"):
            continue
        mappings.append(mapping := Mapping(device.mapping, is_in_standby=kind[1] == "STANDBY"))
        with suppress(Failure):  # it takes root
            status = _status(system, kind[1], mapping.name)
            fields = dict(re.findall(r"(?m)^ +([\w ]+): +(\S.*)", status))
            names = (fields[name] for name in ("cipher", "integrity") if name in fields)
            mapping.algorithms = list(names) or ["none"]
            mapping.device = system.find(fields.get("device", ""))
            mapping.sector_size = int(fields.get("sector size", "512").split()[0])
    return mappings
