# SPDX-License-Identifier: GPL-2.0-or-later
"""A volume's line of crypttab, read as systemd or the initramfs builder will read it."""

import re
from collections.abc import Iterator

from .. import builders, keys
from ..base.findings import FAIL, Finding, finding
from ..host.crypttab import PATH, Entry
from ..host.system import System
from ..loaders import Boot, Loader
from ..loaders.loader import argument
from .volumes import Survey, Volume, with_right_case

GENERATOR = "/usr/lib/systemd/system-generators/systemd-cryptsetup-generator"
SYSTEMD = "/usr/lib/systemd/systemd"
OFF = ("0", "no", "n", "false", "f", "off")
THEN_REBUILD = "# then check again: the initramfs may need rebuilding"


def check(system: System, survey: Survey, volume: Volume) -> Iterator[Finding]:
    if not (entry := volume.entry) or entry not in survey.crypttab:
        return
    builder = builders.find(system)
    is_copied = bool(volume.is_early and builder.copies_crypttab)
    faults = [*_for_any_reader(system, survey, volume, entry)]
    if is_copied:
        faults += builder.line_faults(entry, volume.is_root, is_plain=not volume.header)
    if is_systemds := _is_left_to_systemd(system, volume, entry):
        faults += _for_systemd(system, entry)
    unlocking = volume.unlocking(entry)
    of_keys = (fault for s in keys.sources(system) for fault in s.line_faults(entry, unlocking))
    # Any other builder may have the key in its image, whatever the line says.
    faults += (fault for fault in of_keys if is_copied or is_systemds or fault.level != FAIL)
    for fault in faults:
        yield fault.about(f"{volume.name}:", THEN_REBUILD if volume.is_early else "")


def _is_left_to_systemd(system: System, volume: Volume, entry: Entry) -> bool:
    """A builder that copies lines ignores x-initrd.attach."""
    is_taken = volume.is_root or volume.is_resumed_from or entry.has("initramfs")
    is_ignored = builders.find(system).copies_crypttab and not is_taken
    return not entry.has("noauto") and (not volume.is_early or is_ignored)


def check_arguments(loader: Loader, boot: Boot, volumes: list[Volume]) -> Iterator[Finding]:
    """Whether they keep systemd from a line, as systemd-cryptsetup-generator(8) describes."""
    system = loader.system
    for volume in volumes:
        if not volume.entry or not system.has(SYSTEMD):
            continue
        is_late = _is_left_to_systemd(system, volume, volume.entry)
        is_early = volume.is_early and not builders.find(system).copies_crypttab
        prefix = r"(?:rd\.)?" if is_early else ""
        if (is_late or is_early) and (word := _switch_against(boot, prefix, volume)):
            text = f"{volume.name}: {word} among the kernel's arguments keeps systemd from its line"
            yield finding(FAIL, text, loader.edit_arguments(boot))


def _switch_against(boot: Boot, prefix: str, volume: Volume) -> str | None:
    def is_off(name: str) -> bool:
        return argument(boot.arguments, prefix + name).lower() in OFF

    listed = re.findall(rf"(?<!\S){prefix}luks\.(?:uuid|name)=(?:luks-)?([^=\s]*)", boot.arguments)
    if is_off("luks"):
        return "luks=no"
    if listed and volume.device in (boot.system.find(f"UUID={uuid}") for uuid in listed):
        return None
    return "luks.crypttab=no" if is_off(r"luks\.crypttab") else "luks.uuid=" if listed else None


def _for_any_reader(
    system: System, survey: Survey, volume: Volume, entry: Entry
) -> Iterator[Finding]:
    if volume.device and not system.find(entry.source):
        tag, _, value = with_right_case(entry.source).partition("=")
        script = rf"{entry.line}s/{tag}=/{tag}=/I"
        script += rf"; {entry.line}s/UUID=\(\S*\)/UUID=\L\1/" if tag.endswith("UUID") else ""
        text = f"the boot will not find {entry.source}: write {tag}={value}"
        yield finding(FAIL, text, system.sed(PATH, script))
    if sum(other.name == entry.name for other in survey.crypttab) > 1:
        yield finding(FAIL, f"{PATH} has several lines of this name", system.edit(PATH))


def _for_systemd(system: System, entry: Entry) -> Iterator[Finding]:
    if system.has(SYSTEMD) and not system.has(GENERATOR):
        fix = system.install("systemd-cryptsetup", "systemd-udev", "systemd")
        yield finding(FAIL, "nothing reads crypttab, since systemd's generator is missing", fix)
    elif system.has(SYSTEMD) and entry.has("keyscript"):
        text = "systemd ignores keyscript=; add the option initramfs"
        yield finding(FAIL, text, system.edit(PATH))
