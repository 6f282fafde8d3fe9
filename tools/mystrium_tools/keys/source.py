# SPDX-License-Identifier: GPL-2.0-or-later
"""What every source of keys answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from .. import builders
from ..base.findings import WARNING, Finding, finding
from ..host import hardware
from ..host.block import LIVE, Device
from ..host.crypttab import Entry, KeyFields
from ..host.initramfs import Initramfs
from ..host.system import System
from ..luks.metadata import Json


@dataclass(frozen=True)
class Unlocking:
    """How a volume is set up to be opened."""

    entry: Entry | None = None  # in the system's crypttab, or in an initramfs's
    tokens: list[Json] = field(default_factory=list)
    is_early: bool = True  # opened by the initramfs
    device: Device | None = None


@dataclass(frozen=True)
class NewKey:
    source: "KeySource"
    token: Json  # it goes into the header only with a secret
    secret: bytes = field(default=b"", repr=False)  # random, for a keyslot of its own


@dataclass(frozen=True)
class KeySource:
    priority: ClassVar[int]  # the lowest is named first
    image_files: ClassVar[tuple[str, ...]] = ()  # the names of those that image_faults() reads
    name: ClassVar[str] = ""  # if `mystrium key` can add it, with the second group of methods
    token_type: ClassVar[str] = ""  # if it gives a key of its own
    way_to_answer: ClassVar[str] = ""  # if it lets someone type the passphrase instead
    where_help: ClassVar[str] = ""  # what the user gives to new_keys()
    debian_package: ClassVar[str] = ""  # that puts it into an image of initramfs-tools
    needs_network: ClassVar[bool] = False  # to give its key

    system: System

    def gives_key(self, volume: Unlocking) -> bool:
        """Does it open this volume with nobody there?"""
        return False

    def prompt(self, arguments: str, trusts_console: bool) -> str | None:
        """Where it would ask for a passphrase, if someone could answer there."""
        return None

    def line_faults(self, entry: Entry, volume: Unlocking) -> Iterator[Finding]:
        """Why it cannot serve this line of the system's crypttab."""
        yield from ()

    def image_faults(
        self, volume: Unlocking, image: Initramfs, arguments: str
    ) -> Iterator[Finding]:
        """Why it cannot serve the volume from this image, as predicates of the image."""
        yield from ()

    def enrolled(self, volume: Unlocking) -> list[Json]:
        return [token for token in volume.tokens if token["type"] == self.token_type]

    def is_own_kind(self, token: Json) -> bool:
        """False for an enrolled key that `mystrium key add` could not have made."""
        return True

    def describe(self, token: Json) -> str:
        raise NotImplementedError

    def new_keys(self, where: str, volume: Unlocking) -> list[NewKey]:
        """Those that the volume still lacks. This changes nothing, and refuses what cannot work."""
        raise NotImplementedError

    def install(self, key: NewKey) -> None:
        """Store what lies outside the header and crypttab."""

    def uninstall(self, token: Json) -> None:
        """Undo install()."""

    def fields(self, token: Json, volume: Unlocking) -> KeyFields:
        """What the volume's line of crypttab needs."""
        return KeyFields()

    def fetch(self, token: Json) -> bytes | None:
        """The secret of the token's keyslot, if that is within reach."""
        return None

    def cable_faults(self, volume: Unlocking) -> Iterator[Finding]:
        """For a source that needs the network. Only a system that runs here can tell."""
        machine = self.system.machine
        is_known = self.system.root == machine and (machine / "sys/class/net/lo").exists()
        if volume.is_early and is_known and not hardware.cabled_interfaces(machine):
            text = f"{self.name} needs a network cable, since the initramfs has no Wi-Fi"
            yield finding(WARNING, text, "# plug one in")

    def keep_drivers(self, modules: list[str]) -> None:
        """Even in an image that is built while their device is unplugged."""
        if self.system.root == LIVE:
            known = self.system.modules(self.system.running_release).loadable
            builders.find(self.system).always_include(m for m in modules if m in known)

    def is_read_by_debians_script(self, volume: Unlocking) -> bool:
        """Rather than by systemd, which has other options."""
        return volume.is_early and builders.find(self.system).copies_crypttab
