# SPDX-License-Identifier: GPL-2.0-or-later
"""What every source of keys answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from ..base.findings import Finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from ..host.system import System


@dataclass(frozen=True)
class KeySource:
    priority: ClassVar[int]  # the lowest is named first
    image_files: ClassVar[tuple[str, ...]] = ()  # the names of those that image_faults() reads

    system: System

    def gives_key(self, entry: Entry) -> bool:
        """Does it open the volume of this crypttab line with nobody there?"""
        return False

    def prompt(self, arguments: str, trusts_console: bool) -> str | None:
        """Where it would ask for a passphrase, if someone could answer there."""
        return None

    def line_faults(self, entry: Entry) -> Iterator[Finding]:
        """Why it cannot serve this line of the system's crypttab."""
        yield from ()

    def image_faults(self, entry: Entry | None, image: Initramfs) -> Iterator[Finding]:
        """Why it cannot serve this line of the image's crypttab, as predicates of the image."""
        yield from ()
