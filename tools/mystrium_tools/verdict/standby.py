# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether a volume would open from user space, on a kernel that cannot load its module."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .. import ciphers
from ..base.findings import FAIL, WARNING, Finding
from ..host.initramfs import Initramfs
from ..host.mappings import STANDBY_RECORDS, open_mappings
from ..host.system import System
from ..host.tree import read_text
from . import fixes
from .volumes import Volume

SCRIPT = "/usr/lib/mystrium/standby"
DROP_IN = "/usr/lib/systemd/system/systemd-cryptsetup@.service.d/mystrium.conf"
TOKEN_OPTIONS = "tpm2-device", "fido2-device", "pkcs11-uri"
WRITABLE = re.compile(
    r"(xymmer(:\d+)?-mystrium|mystrium(:\d+)?-cbc|mysterion(:\d+)?-xts|capi:mystrium\S*?)"
    r"-(plain|plain64|plain64be|benbi|null)|mystrium(-plain)?"
)


def can_write(volume: Volume) -> bool:
    """As mystrium-open decides. A plain volume's default hash depends on who opens it."""
    entry = volume.entry
    if entry and entry.has(*TOKEN_OPTIONS):
        return False
    if header := volume.header:
        return not (header.integrity or header.is_unfinished) and _is_known(volume)
    has_key_file = entry and entry.key.startswith("/") and not entry.has("keyscript")
    return bool(has_key_file or (entry and entry.has("hash"))) and _is_known(volume)


def _is_known(volume: Volume) -> bool:
    return bool(volume.algorithms and WRITABLE.fullmatch(volume.algorithms[0]))


def is_in_image(system: System, image: Initramfs, release: str) -> bool:
    has_nbd = "nbd" in image.modules(release) or "nbd" in system.modules(release).built_in
    return has_nbd and image.has_program("mystrium-open") and SCRIPT[1:] in image.sizes


def fits_partitions(system: System) -> bool:
    return is_installed(system) and any(system.has(f"/usr/{d}/resizepart") for d in ("bin", "sbin"))


def is_installed(system: System) -> bool:
    """For the volumes that systemd opens."""
    return all(map(system.has, (SCRIPT, DROP_IN, "/usr/lib/systemd/systemd")))


def serves_late(system: System, release: str, volumes: Iterable[Volume]) -> bool:
    """Would all of these open that the initramfs leaves to systemd? Its own are not asked about."""
    late = [volume for volume in volumes if volume.is_early is not True]
    has_all = is_installed(system) and system.modules(release).has("nbd")
    return not late or (has_all and all(volume.entry and can_write(volume) for volume in late))


def instead(fault: Finding) -> Finding:
    """What a missing module means where standby steps in."""
    if fault.level != FAIL:
        return fault
    text = f"{fault.text}, so the boot will fall back on standby"
    return replace(fault, level=WARNING, text=text, in_standby=True)


@dataclass(frozen=True)
class Notice:
    volumes: list[str]
    reason: str
    commands: list[str]  # that end it

    @property
    def lines(self) -> list[str]:
        return [
            f"Mystrium is in STANDBY: it serves {', '.join(self.volumes)} from user space.",
            "That is slower, and hibernation is off.",
            f"The reason: {self.reason}",
            "To end it:",
            *(f"    {command}" for command in self.commands),
        ]


def notice(system: System) -> Notice | None:
    if not (names := [m.name for m in open_mappings(system) if m.is_in_standby]):
        return None
    if not (reason := read_text(system.machine / f"{STANDBY_RECORDS}.reason").strip()):
        closing = [f"sudo cryptsetup close {shlex.quote(name)}" for name in names]
        return Notice(names, "mystrium open was run", closing)
    release = system.running_release
    steps = fixes.without_headers(system, release)
    if not all(map(system.modules(release).has, ciphers.ESSENTIAL_MODULES)):
        steps = steps or [
            fixes.install_headers(system, release),
            fixes.build_modules(system, release),
        ]
    steps += "sudo mystrium check  # and do what it says", "sudo reboot"
    return Notice(
        names, f"Linux {release} could not load the module ({reason})", [*filter(None, steps)]
    )
