# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the boot gets a volume's key from, and whether an initramfs can use that source.

A source is a subclass of KeySource, in a file of its own here.
"""

from ..base import plugins
from ..base.findings import LEVELS, UNKNOWN, WARNING, Finding, finding
from ..host.initramfs import Initramfs
from ..host.system import System
from ..luks.metadata import Json
from .source import KeySource, NewKey, Unlocking

__all__ = ["KeySource", "NewKey", "Unlocking"]


def sources(system: System) -> list[KeySource]:
    return [kind(system) for kind in plugins.kinds(KeySource)]


def by_name(system: System) -> dict[str, KeySource]:
    """Those that `mystrium key` can add."""
    return {source.name: source for source in sources(system) if source.name}


def enrolled(system: System, volume: Unlocking) -> list[tuple[KeySource, Json]]:
    return [(s, token) for s in by_name(system).values() for token in s.enrolled(volume)]


def fetchable(system: System, tokens: list[Json]) -> list[tuple[KeySource, Json]]:
    return [pair for pair in enrolled(system, Unlocking(None, tokens)) if pair[1].get("keyslots")]


def fetch(tokens: list[Json]) -> list[bytes]:
    """The secrets that are within reach of the running system."""
    found = (source.fetch(token) for source, token in fetchable(System(), tokens))
    return list(filter(None, found))


def opens_unasked(system: System, volume: Unlocking) -> bool:
    return any(source.gives_key(volume) for source in sources(system))


def need_network(system: System, volume: Unlocking) -> bool:
    return any(source.needs_network and source.gives_key(volume) for source in sources(system))


def prompts(system: System, arguments: str, trusts_console: bool) -> list[str]:
    return list(filter(None, (s.prompt(arguments, trusts_console) for s in sources(system))))


def image_faults(
    system: System, volume: Unlocking, image: Initramfs, arguments: str
) -> list[Finding]:
    """Why this image may not get the key of a line of its crypttab, the worst first."""
    judged = [(s, list(s.image_faults(volume, image, arguments))) for s in sources(system)]
    faults = [fault for _, of_source in judged for fault in of_source]
    sound = (source for source, of_source in judged if not of_source)
    if volume.entry and not any(s.gives_key(volume) or s.prompt(arguments, False) for s in sound):
        # A broken way in was the only one that we can see.
        faults = [_as_only_way(fault) if fault.level == WARNING else fault for fault in faults]
    return sorted(faults, key=lambda fault: -LEVELS.index(fault.level))


def _as_only_way(fault: Finding) -> Finding:
    return finding(UNKNOWN, f"{fault.text}, and no keyboard is attached", *fault.fixes)
