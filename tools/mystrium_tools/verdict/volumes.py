# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding a system's volumes: those of its tables, and those that are open."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .. import ciphers
from ..base.errors import Failure, explain
from ..base.findings import NOTE, UNKNOWN, Finding, finding
from ..host import block, crypttab
from ..host.crypttab import Entry
from ..host.mappings import Mapping, open_mappings
from ..host.system import System
from ..keys import Unlocking
from ..luks import info
from ..luks.info import HeaderInfo

HEADERLESS = ("plain", "swap", "tmp", "tcrypt", "bitlk", "fvault2", "integrity-algorithm")
STILL_OPEN = "# it is still open: if its header is lost, copy its data off before you reboot"


@dataclass
class Volume:
    name: str
    device: Path | None
    algorithms: list[str] = field(default_factory=list)  # the data's first
    entry: Entry | None = None
    mapping: Mapping | None = None
    header: HeaderInfo | None = None
    is_absent: bool = False  # as its line allows
    is_root: bool = False  # below / or /usr
    is_usr_alone: bool = False
    is_resumed_from: bool = False
    is_early: bool | None = False  # opened by the initramfs; None if that cannot be told

    @property
    def modules(self) -> list[str]:
        return ciphers.modules_for(self.algorithms)

    @property
    def names(self) -> set[str]:
        return {self.name, self.mapping.name} if self.mapping else {self.name}

    def unlocking(self, entry: Entry | None) -> Unlocking:
        """By its line in the system's crypttab, or in an initramfs's."""
        return Unlocking(
            entry, self.header.tokens if self.header else [], self.is_early is not False
        )

    @property
    def place(self) -> str:
        return str(self.device or (self.entry.source if self.entry else f"/dev/mapper/{self.name}"))


@dataclass
class Survey:
    volumes: list[Volume] = field(default_factory=list)
    crypttab: list[Entry] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # of what could not be read

    @property
    def ours(self) -> list[Volume]:
        """Those that need one of our modules."""
        return [volume for volume in self.volumes if volume.modules]

    @property
    def absent(self) -> list[str]:
        return [volume.name for volume in self.volumes if volume.is_absent]


def modules_of(volumes: list[Volume]) -> list[str]:
    wanted = (module for volume in volumes for module in volume.modules)
    return list(dict.fromkeys(wanted)) or list(ciphers.ESSENTIAL_MODULES)


def with_right_case(source: str) -> str:
    tag, equals, value = source.partition("=")
    if not equals or tag.upper() not in block.TAGS:
        return source
    return f"{tag.upper()}={value.lower() if tag.upper().endswith('UUID') else value}"


def survey(system: System) -> Survey:
    found, mappings = Survey(), open_mappings(system)
    found.crypttab, listed = crypttab.read(system.path(crypttab.PATH)), set()
    for entry in found.crypttab + crypttab.read(system.path("/etc/integritytab")):
        device = system.find(entry.source) or system.find(with_right_case(entry.source))
        alike = (m for m in mappings if m.name == entry.name or (device and m.device == device))
        found.volumes.append(volume := Volume(entry.name, device, [], entry, next(alike, None)))
        found.findings += _read_algorithms(system, volume, entry)
        # The line may already describe a volume that is to replace the open one.
        if (mapping := volume.mapping) and (
            volume.modules or not ciphers.modules_for(mapping.algorithms)
        ):
            listed.add(mapping.name)
    for mapping in (mapping for mapping in mappings if mapping.name not in listed):
        found.volumes.append(
            Volume(mapping.name, mapping.device, mapping.algorithms, None, mapping)
        )
        if not mapping.algorithms:
            found.findings.append(_unreadable(mapping.name, "cryptsetup cannot show its mapping"))
    return found


def _read_algorithms(system: System, volume: Volume, entry: Entry) -> Iterator[Finding]:
    """A LUKS header overrules cipher=, as it does at boot."""
    stated = entry.options.get("cipher") or entry.options.get("integrity-algorithm")
    volume.algorithms = [stated] if stated else []
    path = system.find(entry.options["header"]) if entry.has("header") else volume.device
    has_header, error = entry.has("luks") or not entry.has(*HEADERLESS), None
    if has_header and path:
        try:
            volume.header = info.read(path)
            volume.algorithms = volume.header.algorithms
        except (Failure, OSError) as caught:
            error = caught
    if volume.header or not has_header:
        if not volume.device and volume.modules:
            yield _not_found(system, volume, entry.source, "")
        return
    still_open = ""
    if volume.mapping and volume.mapping.algorithms:
        volume.algorithms, still_open = volume.mapping.algorithms, STILL_OPEN
        if not volume.modules:
            return
    if not volume.device:
        yield _not_found(system, volume, entry.source or "a device in its line", still_open)
    elif not path:
        if not still_open:  # a detached header is often unplugged once its volume is open
            yield _not_found(system, volume, entry.options["header"], "")
    elif isinstance(error, OSError):
        yield _unreadable(volume.name, f"cannot read its header: {explain(error)}")
    elif not stated or entry.has("luks", "header"):
        dump = f"sudo cryptsetup luksDump --debug {shlex.quote(str(path))}"
        text = f"{volume.name}: no readable LUKS header: {error}"
        yield finding(
            UNKNOWN, text, still_open, f"{dump}  # if it is not LUKS, say plain in its line"
        )


def _not_found(system: System, volume: Volume, what: str, still_open: str) -> Finding:
    if not still_open and volume.entry and volume.entry.has("noauto", "nofail"):
        volume.is_absent = True
        return finding(NOTE, f"{volume.name}: {what} is not here", "# attach it, and check again")
    fixes = "sudo blkid  # then attach it, or correct its line:", system.edit(crypttab.PATH)
    return finding(UNKNOWN, f"{volume.name}: cannot find {what}", still_open, *fixes)


def _unreadable(name: str, text: str) -> Finding:
    return finding(
        UNKNOWN, f"{name}: {text}", "# run this with sudo, and with cryptsetup installed"
    )
