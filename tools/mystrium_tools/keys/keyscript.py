# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that prints the key: Debian's crypttab option keyscript=."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from .source import KeySource

DEVICE = re.compile(r"/dev/(?!u?random|hwrng)|(PART)?(UUID|LABEL)=")


class Keyscript(KeySource):
    priority = 40

    def gives_key(self, entry: Entry) -> bool:
        return entry.has("keyscript")

    def line_faults(self, entry: Entry) -> Iterator[Finding]:
        """Debian's passdev takes DEVICE:FILE, and never asks. Another script may do either."""
        script, device = Path(entry.options.get("keyscript", "")).name, entry.key.partition(":")[0]
        if script and DEVICE.match(device) and not self.system.find(device):
            is_sure = script == "passdev"
            then = "nobody would be asked instead" if is_sure else f"{script} may not ask instead"
            text = f"{device}, which has its key, is absent, and {then}"
            yield finding(FAIL if is_sure else UNKNOWN, text, "# attach it before you reboot")

    def image_faults(self, entry: Entry | None, image: Initramfs) -> Iterator[Finding]:
        script = entry.options.get("keyscript") if entry else None
        if script and not image.has_program(Path(script).name):
            yield finding(FAIL, f"lacks the keyscript {script}")
