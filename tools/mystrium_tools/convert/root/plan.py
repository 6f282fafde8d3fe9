# SPDX-License-Identifier: GPL-2.0-or-later
"""What is to happen to the root. The file exists from the preparation until the finish."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...base import files
from ...base.errors import Failure
from ...host import CONVERSION_PLAN
from ...host.hardware import Hardware
from ..request import ConvertOptions

PATH = Path("/", CONVERSION_PLAN)
VERSION = 2  # version 1 has no such field, and none of those that have a default
OPTIONS_KEY = "wishes"  # the stored name of Plan.options
FOLDER = "mystrium-backup"  # in the boot partition
PATIENCE = 600  # seconds, after which a system that can boot by itself does so


@dataclass(frozen=True)
class Plan:
    device: str  # by a name that the conversion does not change
    mapping: str
    was_plain: bool
    opens_unasked: bool  # by a key file, a keyscript, a stick or a server
    boot_device: str
    boot_type: str
    boot_folder: str
    options: ConvertOptions
    hardware: Hardware | None = None
    boot_hardware: Hardware | None = None
    backup_dir: str | None = None  # where the user wants the header's backup in the end
    swap_uuids: list[str] | None = None  # of the swap that the user agreed to have overwritten
    key_fields: str = "none luks,initramfs"  # of the root's line in crypttab
    unlocks: list[str] | None = None  # as the user gave them
    needs_network: bool = False
    header_digest: str | None = None  # the SHA-256 of a new header that waits in FOLDER
    image_disk_id: str | None = None  # that all the cards of an image have until their first boot

    @property
    def decrypts(self) -> bool:
        return self.options.to == "none"

    @property
    def prepared_header(self) -> Path:
        """Within the boot partition."""
        return Path(FOLDER, f"{self.options.uuid}.prepared")

    def save(self, path: Path = PATH) -> None:
        files.make_folder(path.parent)
        fields = {"version": VERSION} | asdict(self)
        fields[OPTIONS_KEY] = fields.pop("options")
        files.replace(path, json.dumps(fields, indent=1).encode())


def load(path: Path = PATH) -> Plan:
    try:
        fields: dict[str, Any] = dict(json.loads(path.read_bytes()))
        if (version := fields.pop("version", 1)) not in (1, VERSION):
            raise Failure(
                f"the plan {path} has version {version}, and this release knows 1 to "
                f"{VERSION}: install the release that wrote it, to finish that conversion"
            )
        for name in ("hardware", "boot_hardware"):
            fields[name] = Hardware(**fields[name]) if fields.get(name) else None
        fields["options"] = ConvertOptions(**fields.pop(OPTIONS_KEY))
        return Plan(**fields)
    except (ValueError, TypeError, KeyError) as error:
        raise Failure(
            f"the plan {path} is damaged ({error}): restore it from the initramfs, which has a "
            "copy that unmkinitramfs can extract"
        ) from error


def remove() -> None:
    PATH.unlink(missing_ok=True)
    if PATH.parent.exists():
        files.sync(PATH.parent)
