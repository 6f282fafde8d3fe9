# SPDX-License-Identifier: GPL-2.0-only
"""For the hook of initramfs-tools: what the converter needs in the image, a line for each."""

import sys
from collections.abc import Iterator
from pathlib import Path

from .. import CIPHERS
from . import boot, plan, remote

PROGRAMS = ("blkid", "dumpe2fs", "e2fsck", "losetup", "resize2fs")
MODULES = (*boot.MODULES, "nls_ascii", "nls_cp437", "nls_iso8859-1", "nls_utf8")
ENTRY_POINTS = (boot, remote)  # having imported them, this process has all that they use


def needs() -> Iterator[tuple[str, str]]:
    yield from (("program", name) for name in (*PROGRAMS, sys.executable))
    ciphers = (module for cipher in CIPHERS.values() for module in cipher.modules)
    yield from (("module", name) for name in (*MODULES, *ciphers, plan.load().boot_type))
    yield "file", str(plan.PATH)
    for module in list(sys.modules.values()):
        for attribute in ("__file__", "__cached__"):
            if (name := getattr(module, attribute, None)) and Path(name).exists():
                yield "program" if name.endswith(".so") else "file", name


def main() -> int:
    for kind, name in dict.fromkeys(needs()):
        print(kind, name)
    return 0
