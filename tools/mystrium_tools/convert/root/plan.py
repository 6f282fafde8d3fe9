# SPDX-License-Identifier: GPL-2.0-only
"""What is to happen to the root. The file exists from the preparation until the finish."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ... import files
from ...system import CONVERSION_PLAN
from ...system.hardware import Hardware
from .. import Refusal
from ..job import Wishes

PATH = Path("/", CONVERSION_PLAN)
VERSION = 2  # version 1 has no such field, and none of those that have a default
FOLDER = "mystrium-backup"  # in the boot partition
PATIENCE = 600  # seconds, after which a system that can boot by itself does so


@dataclass(frozen=True)
class Plan:
    device: str  # by a name that the conversion does not change
    mapping: str
    was_plain: bool
    opens_unasked: bool  # by a key file or a keyscript
    boot_device: str
    boot_type: str
    boot_folder: str
    wishes: Wishes
    hardware: Hardware | None = None
    boot_hardware: Hardware | None = None
    backup_dir: str | None = None  # where the user wants the header's backup in the end
    swap_uuids: list[str] | None = None  # of the swap that the user agreed to have overwritten

    def save(self) -> None:
        PATH.parent.mkdir(exist_ok=True)
        files.sync(PATH.parent.parent)
        files.replace(PATH, json.dumps({"version": VERSION} | asdict(self), indent=1).encode())


def load() -> Plan:
    try:
        fields: dict[str, Any] = dict(json.loads(PATH.read_bytes()))
        if (version := fields.pop("version", 1)) not in (1, VERSION):
            raise Refusal(
                f"the plan {PATH} has version {version}, and this mystrium-convert knows 1 to "
                f"{VERSION}: install the release that wrote it, to finish that conversion"
            )
        for name in ("hardware", "boot_hardware"):
            fields[name] = Hardware(**fields[name]) if fields.get(name) else None
        fields["wishes"] = Wishes(**fields["wishes"])
        return Plan(**fields)
    except (ValueError, TypeError, KeyError) as error:
        raise Refusal(
            f"the plan {PATH} is damaged ({error}): restore it from the initramfs, which has a "
            "copy that unmkinitramfs can extract"
        ) from error


def remove() -> None:
    PATH.unlink(missing_ok=True)
    if PATH.parent.exists():
        files.sync(PATH.parent)
