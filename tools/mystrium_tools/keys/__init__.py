# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the boot gets a volume's key from, and whether an initramfs can use that source.

A source is a subclass of KeySource, in a file of its own here.
"""

from ..base import plugins
from ..base.findings import LEVELS, UNKNOWN, WARNING, Finding, finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from ..host.system import System
from .source import KeySource


def sources(system: System) -> list[KeySource]:
    return [kind(system) for kind in plugins.kinds(KeySource)]


def opens_unasked(system: System, entry: Entry) -> bool:
    return any(source.gives_key(entry) for source in sources(system))


def image_faults(
    system: System, entry: Entry | None, image: Initramfs, arguments: str
) -> list[Finding]:
    """Why this image may not get the key of a line of its crypttab, the worst first."""
    faults = [fault for source in sources(system) for fault in source.image_faults(entry, image)]
    if entry and not opens_unasked(system, entry):
        ways = (
            s.prompt(arguments, False)
            for s in sources(system)
            if not any(s.image_faults(entry, image))
        )
        if not any(ways):  # then a broken way in was the only one that we can see
            faults = [_as_only_way(fault) if fault.level == WARNING else fault for fault in faults]
    return sorted(faults, key=lambda fault: -LEVELS.index(fault.level))


def _as_only_way(fault: Finding) -> Finding:
    return finding(UNKNOWN, f"{fault.text}, and no keyboard is attached", *fault.fixes)
