# SPDX-License-Identifier: GPL-2.0-or-later
"""For the hook of initramfs-tools: what the converter needs in the image, a line for each."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from ... import keys
from ...base.errors import Failure
from ...ciphers import CIPHERS
from ...host.system import System
from . import at_boot, handover, plan, remote

PROGRAMS = ("blkid", "dmsetup", "dumpe2fs", "e2fsck", "losetup", "resize2fs")
MODULES = (*at_boot.MODULES, "nls_ascii", "nls_cp437", "nls_iso8859-1", "nls_utf8")
ENTRY_POINTS = (at_boot, remote)  # having imported them, this process has all that they use


def needs() -> Iterator[tuple[str, str]]:
    planned = plan.load()
    yield "setting", f"partition={shlex.quote(planned.device)}"
    yield "setting", f"types={shlex.quote(' '.join(handover.types_as_prepared(planned)))}"
    yield "setting", f"needs_network={str(planned.needs_network).lower()}"
    keys.sources(System())  # which imports them
    yield from (("program", name) for name in (*PROGRAMS, sys.executable))
    ciphers = (module for cipher in CIPHERS.values() for module in cipher.modules)
    yield from (("module", name) for name in (*MODULES, *ciphers, planned.boot_type))
    yield "file", str(plan.PATH)
    for module in list(sys.modules.values()):
        for attribute in ("__file__", "__cached__"):
            if (name := getattr(module, attribute, None)) and Path(name).exists():
                yield "program" if name.endswith(".so") else "file", name


def main() -> int:
    try:
        for kind, name in dict.fromkeys(needs()):
            print(kind, name)
    except Failure as error:
        print(f"mystrium-convert: {error}", file=sys.stderr)
        return 1
    return 0
