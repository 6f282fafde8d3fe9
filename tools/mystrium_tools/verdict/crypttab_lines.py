# SPDX-License-Identifier: GPL-2.0-or-later
"""A volume's line of crypttab, read as systemd or the initramfs builder will read it."""

from collections.abc import Iterator

from .. import builders, keys
from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..host.crypttab import PATH, Entry
from ..host.system import System
from .volumes import Survey, Volume, with_right_case

GENERATOR = "/usr/lib/systemd/system-generators/systemd-cryptsetup-generator"
SYSTEMD = "/usr/lib/systemd/systemd"
THEN_REBUILD = "# then check again: the initramfs may need rebuilding"


def check(system: System, survey: Survey, volume: Volume) -> Iterator[Finding]:
    if not (entry := volume.entry) or entry not in survey.crypttab:
        return
    builder = builders.find(system)
    is_copied = bool(volume.is_early and builder.copies_crypttab)
    faults = [*_for_any_reader(system, survey, volume, entry)]
    if is_copied:
        faults += builder.line_faults(entry, volume.is_root, is_plain=not volume.header)
    # A builder that copies lines ignores x-initrd.attach, and so leaves that volume to systemd.
    is_taken = volume.is_root or volume.is_resumed_from or entry.has("initramfs")
    is_systemds = not entry.has("noauto") and (not volume.is_early or (is_copied and not is_taken))
    if is_systemds:
        faults += _for_systemd(system, entry)
    of_keys = (fault for source in keys.sources(system) for fault in source.line_faults(entry))
    # Any other builder may have the key in its image, whatever the line says.
    faults += (fault for fault in of_keys if is_copied or is_systemds or fault.level == UNKNOWN)
    for fault in faults:
        yield fault.about(f"{volume.name}:", THEN_REBUILD if volume.is_early else "")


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
