# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that prints the key: Debian's crypttab option keyscript=."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from .source import KeySource, Unlocking
from .usb import KEYSCRIPT as USB_KEYSCRIPT

DEVICE = re.compile(r"/dev/(?!u?random|hwrng)|(PART)?(UUID|LABEL)=")


class Keyscript(KeySource):
    priority = 40

    def gives_key(self, volume: Unlocking) -> bool:
        return _script(volume) not in ("", USB_KEYSCRIPT)  # which usb.py answers for

    def line_faults(self, entry: Entry, volume: Unlocking) -> Iterator[Finding]:
        """Debian's passdev takes DEVICE:FILE, and never asks. Another script may do either."""
        script, device = _script(volume), entry.key.partition(":")[0]
        if script and DEVICE.match(device) and not self.system.find(device):
            is_sure = script == "passdev"
            then = "nobody would be asked instead" if is_sure else f"{script} may not ask instead"
            text = f"{device}, which has its key, is absent, and {then}"
            yield finding(FAIL if is_sure else UNKNOWN, text, "# attach it before you reboot")

    def image_faults(
        self, volume: Unlocking, image: Initramfs, arguments: str
    ) -> Iterator[Finding]:
        if volume.entry and (script := _script(volume)) and not image.has_program(script):
            yield finding(FAIL, f"lacks the keyscript {volume.entry.options['keyscript']}")


def _script(volume: Unlocking) -> str:
    return Path(volume.entry.options.get("keyscript", "")).name if volume.entry else ""
