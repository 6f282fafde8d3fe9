# SPDX-License-Identifier: GPL-2.0-or-later
"""The volumes that cryptsetup and integritysetup have opened."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..base import programs
from ..base.errors import Failure
from . import block
from .system import System


@dataclass
class Mapping:
    name: str
    device: Path | None = None
    algorithms: list[str] = field(default_factory=list)  # the data's first; none if unreadable
    sector_size: int | None = None


def open_mappings(system: System) -> list[Mapping]:
    mappings = []
    for device in block.mappings(system.machine):
        kind = re.match(r"CRYPT-([A-Z0-9]*)", device.attribute("dm/uuid"))
        if not kind or kind[1] in ("SUBDEV", "TEMP", "VERITY"):
            continue
        mappings.append(mapping := Mapping(device.mapping))
        with suppress(Failure):  # it takes root
            program = "integritysetup" if kind[1] == "INTEGRITY" else "cryptsetup"
            status = programs.run(program, "status", mapping.name)
            fields = dict(re.findall(r"(?m)^ +([\w ]+): +(\S.*)", status))
            names = (fields[name] for name in ("cipher", "integrity") if name in fields)
            mapping.algorithms = list(names) or ["none"]
            mapping.device = system.find(fields.get("device", ""))
            mapping.sector_size = int(fields.get("sector size", "512").split()[0])
    return mappings
