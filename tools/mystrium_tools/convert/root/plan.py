# SPDX-License-Identifier: GPL-2.0-only
"""What is to happen to the root. The file exists from the preparation until the finish."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ... import files
from ...system import CONVERSION_PLAN
from .. import Refusal
from ..job import Wishes

PATH = Path("/", CONVERSION_PLAN)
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

    def save(self) -> None:
        PATH.parent.mkdir(exist_ok=True)
        files.sync(PATH.parent.parent)
        files.replace(PATH, json.dumps(asdict(self), indent=1).encode())

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Save it. A refusal brings back any earlier plan, which the initramfs then still has."""
        earlier = load() if PATH.exists() else None
        self.save()
        try:
            yield
        except Refusal:
            (earlier.save if earlier else remove)()
            raise


def load() -> Plan:
    fields = json.loads(PATH.read_bytes())
    return Plan(**fields | {"wishes": Wishes(**fields["wishes"])})


def remove() -> None:
    PATH.unlink(missing_ok=True)
    if PATH.parent.exists():
        files.sync(PATH.parent)


def forbid_hibernation() -> None:
    """Until the next boot. A kernel that woke up after the conversion would ruin the root."""
    settings = Path("/run/systemd/sleep.conf.d/mystrium-convert.conf")
    settings.parent.mkdir(parents=True, exist_ok=True)
    ways = ("Hibernation", "HybridSleep", "SuspendThenHibernate")
    settings.write_text("[Sleep]\n" + "".join(f"Allow{way}=no\n" for way in ways))
