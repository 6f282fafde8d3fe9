# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that prints the key: Debian's crypttab option keyscript=."""

from collections.abc import Iterator
from pathlib import Path

from ..base.findings import FAIL, Finding, finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from .source import KeySource


class Keyscript(KeySource):
    priority = 40

    def gives_key(self, entry: Entry) -> bool:
        return entry.has("keyscript")

    def image_faults(self, entry: Entry | None, image: Initramfs) -> Iterator[Finding]:
        script = entry.options.get("keyscript") if entry else None
        if script and not image.has_program(Path(script).name):
            yield finding(FAIL, f"lacks the keyscript {script}")
