# SPDX-License-Identifier: GPL-2.0-only
"""Finding the volumes that need our modules: those of the tables, and those that are open."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from ..system import block, crypttab, modules
from ..system.crypttab import Entry
from .report import NOTE, UNKNOWN, Report
from .system import System, output

HEADERLESS = ("plain", "swap", "tmp", "tcrypt", "bitlk", "fvault2", "integrity-algorithm")


@dataclass
class Mapping:
    name: str
    device: Path | None
    algorithms: list[str] | None  # None if they cannot be read


@dataclass
class Volume:
    name: str
    device: Path | None
    algorithms: list[str] = field(default_factory=list)  # the data's first
    entry: Entry | None = None
    opened: Mapping | None = None
    dump: str = ""  # of its LUKS header
    is_root: bool = False  # below / or /usr
    is_usr_alone: bool = False
    is_resumed_from: bool = False
    is_early: bool | None = False  # opened by the initramfs; None if that cannot be told

    @property
    def modules(self) -> list[str]:
        return modules.needed_for(self.algorithms)

    @property
    def has_tags(self) -> bool:
        return bool(re.search(r"(?m)^\s*integrity:", self.dump))

    @property
    def names(self) -> set[str]:
        return {self.name, self.opened.name} if self.opened else {self.name}

    @property
    def place(self) -> str:
        return str(self.device or (self.entry.source if self.entry else f"/dev/mapper/{self.name}"))


@dataclass
class Volumes:
    ours: list[Volume] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # those that may be missing, and are
    table: list[Entry] = field(default_factory=list)


def algorithms_in(text: str) -> list[str]:
    """Of what cryptsetup prints: the data's first, then those of tags and keyslots."""
    if luks1 := re.search(r"Cipher name:\s*(\S+)\s+Cipher mode:\s*(\S+)", text):
        return [f"{luks1[1]}-{luks1[2]}"]
    return list(dict.fromkeys(re.findall(r"(?m)^\s*(?:[Cc]ipher|integrity):\s+([^\s(]\S*)", text)))


def forgiving(source: str) -> str:
    """What was meant by a source that has the wrong letter case."""
    tag, equals, value = source.partition("=")
    if not equals or tag.upper() not in block.TAGS:
        return source
    return f"{tag.upper()}={value.lower() if tag.upper().endswith('UUID') else value}"


def survey(system: System, report: Report) -> Volumes:
    found, mappings = Volumes(), _open_mappings(system)
    found.table = crypttab.read(system.path("/etc/crypttab"))
    covered = set()
    for entry in found.table + crypttab.read(system.path("/etc/integritytab")):
        name = entry.name.removeprefix("\ufeff")
        device = system.find(entry.source) or system.find(forgiving(entry.source))
        alike = (m for m in mappings if m.name == name or (device and m.device == device))
        volume = Volume(name, device, entry=entry, opened=next(alike, None))
        _read_algorithms(system, volume, entry, found, report)
        if volume.modules:
            found.ours.append(volume)
        # The line may already describe a volume that is to replace the open one.
        if volume.opened and (
            volume.modules or not modules.needed_for(volume.opened.algorithms or ())
        ):
            covered.add(volume.opened.name)
    for mapping in (mapping for mapping in mappings if mapping.name not in covered):
        volume = Volume(mapping.name, mapping.device, mapping.algorithms or [], opened=mapping)
        if mapping.algorithms is None:
            _unreadable(system, report, mapping.name, "the open mapping")
        elif volume.modules:
            found.ours.append(volume)
    return found


def _open_mappings(system: System) -> list[Mapping]:
    mappings = []
    for device in block.mappings(system.machine):
        kind = re.match(r"CRYPT-([A-Z0-9]*)", device.attribute("dm/uuid"))
        if kind and kind[1] not in ("SUBDEV", "TEMP", "VERITY"):
            program = "integritysetup" if kind[1] == "INTEGRITY" else "cryptsetup"
            status = output(program, "status", device.mapping)
            below = re.search(r"(?m)^\s*device:\s*(.*)", status or "")
            algorithms = None if status is None else algorithms_in(status)
            mappings.append(Mapping(device.mapping, below and system.find(below[1]), algorithms))
    return mappings


def _read_algorithms(
    system: System, volume: Volume, entry: Entry, found: Volumes, report: Report
) -> None:
    """A LUKS header overrules cipher=, as it does at boot."""
    stated = entry.options.get("cipher") or entry.options.get("integrity-algorithm")
    volume.algorithms = [stated] if stated else []
    header = system.find(entry.options["header"]) if entry.has("header") else volume.device
    has_header = entry.has("luks") or not entry.has(*HEADERLESS)
    still_open = ""

    def not_found(what: str) -> None:
        if not still_open and entry.has("noauto", "nofail"):
            found.absent.append(volume.name)
            report.add(NOTE, f"{volume.name}: {what} is not here", "# attach it, and check again")
        else:
            fixes = (
                "sudo blkid  # then attach it, or correct its line:",
                system.edit("/etc/crypttab"),
            )
            report.add(UNKNOWN, f"{volume.name}: cannot find {what}", still_open, *fixes)

    if has_header and header:  # without its locks, cryptsetup leaves a damaged header as it is
        volume.dump = output("cryptsetup", "luksDump", "--disable-locks", header) or ""
    if volume.dump or not has_header:
        volume.algorithms = algorithms_in(volume.dump) or volume.algorithms
        if not volume.device and volume.modules:
            not_found(entry.source)
        return
    if volume.opened and volume.opened.algorithms is not None:
        volume.algorithms = volume.opened.algorithms
        still_open = (
            "# it is still open: if its header is lost, copy its data off before you reboot"
        )
        if not volume.modules:
            return

    if not volume.device:
        not_found(entry.source or "a device in its line")
    elif not header:
        if not still_open:  # a detached header is often unplugged once its volume is open
            not_found(entry.options["header"])
    elif not os.access(header, os.R_OK) or not _has_cryptsetup():
        _unreadable(system, report, volume.name, f"the header on {header}")
    elif not stated or entry.has("luks", "header"):
        debug = f"sudo cryptsetup luksDump --debug {shlex.quote(str(header))}"
        text = f"{volume.name}: {header} has no readable LUKS header"
        report.add(
            UNKNOWN, text, still_open, f"{debug}  # if it is not LUKS, say plain in crypttab"
        )


def _has_cryptsetup() -> bool:
    return any(shutil.which("cryptsetup", path=path) for path in (None, "/usr/sbin:/sbin"))


def _unreadable(system: System, report: Report, name: str, what: str) -> None:
    install = "" if _has_cryptsetup() else System(block.LIVE).install(*["cryptsetup"] * 3)
    where = "" if system.root == block.LIVE else f" --root {shlex.quote(str(system.root))}"
    text = f"{name}: cannot read {what}; that takes root and cryptsetup"
    report.add(UNKNOWN, text, install, f"sudo mystrium-check{where}")
