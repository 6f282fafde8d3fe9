# SPDX-License-Identifier: GPL-2.0-or-later
"""Initramfs builders: how each is detected and run, and how its images read crypttab.

A builder is a subclass of Builder, in a file of its own here, with its stub in packaging/.
"""

import tempfile
from pathlib import Path

from ..base import files, plugins, programs
from ..host.initramfs import Initramfs
from ..host.system import System
from .builder import Builder
from .dracut import Dracut

__all__ = ["Builder", "build_without_hooks", "candidates", "every", "find", "maker_of"]


def every(system: System) -> list[Builder]:
    return [kind(system) for kind in plugins.kinds(Builder)]


def candidates(system: System) -> list[Builder]:
    """Those that the system shows signs of, and last dracut, which needs no settings."""
    return [*(builder for builder in every(system) if builder.evidence()), Dracut(system)]


def find(system: System) -> Builder:
    return candidates(system)[0]


def maker_of(system: System, image: Initramfs) -> Builder | None:
    """The builder that has left its mark in an image, which may outlast a change of builders."""
    return next((builder for builder in every(system) if builder.has_built(image)), None)


def build_without_hooks(builder: Builder, release: str, image: Path) -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        programs.run(*builder.build(release, f"{folder}/image"))
        files.replace(image, Path(folder, "image").read_bytes())
