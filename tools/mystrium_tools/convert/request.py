# SPDX-License-Identifier: GPL-2.0-or-later
"""What the user asks of a conversion, and what comes of it."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base.errors import Failure
from ..base.user import User
from .passphrases import KeyFiles, name_slots

Unlocks = list[tuple[str, str]]  # the name of a source of keys, and where it is


@dataclass(frozen=True)
class ConvertOptions:
    """A root's plan stores these."""

    to: str  # empty for the cipher that the volume has
    sector_size: int | None = None
    pbkdf_memory: int | None = None
    pbkdf_iterations: int | None = None
    uuid: str | None = None  # of a volume that is to be made, or to vanish
    moves_all: bool = False  # free space too
    old_key: str | None = None  # the ID of a volume key that must go, even if the cipher stays


@dataclass(frozen=True)
class Request:
    options: ConvertOptions
    key_files: KeyFiles
    backup_dir: Path | None
    is_dry_run: bool
    is_confirmed: bool
    may_drop_keyslots: bool
    wants_new_key: bool = False
    allows_discards: bool = True
    unlocks: Unlocks = field(default_factory=list)

    def is_agreed(self, user: User, lost_slots: list[int]) -> bool:
        """Call this after the plan is shown. False for a dry run."""
        if self.is_confirmed and not self.may_drop_keyslots:
            refuse_to_lose(lost_slots)
        if not self.is_dry_run and not self.is_confirmed:
            user.confirm()
        return not self.is_dry_run


@dataclass(frozen=True)
class Outcome:
    """For --json. A dry run tells what a real one would."""

    changed: bool
    reboot_required: bool = False


def refuse_to_lose(slots: list[int]) -> None:
    if slots:
        raise Failure(f"{name_slots(slots)} would be lost: give a key, or --drop-keyslots")
