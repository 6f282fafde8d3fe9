# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the kinds of boot loader, initramfs builder or key, so that a new one is one new file."""

import importlib
import pkgutil
import sys
from typing import TypeVar

Kind = TypeVar("Kind", bound=type)


def kinds(base: Kind) -> list[Kind]:
    """The subclasses in the modules beside the base class's own, by their `priority`."""
    package = sys.modules[base.__module__.rpartition(".")[0]]
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return sorted(base.__subclasses__(), key=lambda kind: vars(kind)["priority"])
