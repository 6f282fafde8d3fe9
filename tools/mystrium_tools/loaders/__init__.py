# SPDX-License-Identifier: GPL-2.0-or-later
"""Boot loaders: which kernel and initramfs each will load, and how its command line is changed.

A loader is a subclass of Loader, in a file of its own here.
"""

from ..base import plugins
from ..host.system import System
from .loader import Boot, Loader, NotMounted

__all__ = ["Boot", "Loader", "NotMounted", "find"]


def find(system: System) -> Loader:
    """Raises CannotTell."""
    if loader := next(filter(None, (kind.find(system) for kind in plugins.kinds(Loader))), None):
        return loader
    raise NotMounted(f"there is no kernel in {system.root / 'boot'}", "/boot")
