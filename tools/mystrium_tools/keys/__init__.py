# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the boot gets a volume's key from, and whether an initramfs can use that source.

A source is a subclass of KeySource, in a file of its own here.
"""

from ..base import plugins
from ..host.crypttab import Entry
from ..host.system import System
from .source import KeySource


def sources(system: System) -> list[KeySource]:
    return [kind(system) for kind in plugins.kinds(KeySource)]


def opens_unasked(system: System, entry: Entry) -> bool:
    return any(source.gives_key(entry) for source in sources(system))
