# SPDX-License-Identifier: GPL-2.0-or-later
"""A key file, which the third field of crypttab names."""

from collections.abc import Iterator

from ..base.findings import FAIL, Finding, finding
from ..host import crypttab
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from .source import KeySource, Unlocking

RANDOM = ("/dev/random", "/dev/urandom", "/dev/hwrng")


class KeyFile(KeySource):
    priority = 30

    def gives_key(self, volume: Unlocking) -> bool:
        entry = volume.entry
        return bool(entry and entry.key not in crypttab.NO_KEY_FILE and not entry.has("keyscript"))

    def line_faults(self, entry: Entry, volume: Unlocking) -> Iterator[Finding]:
        key, edit = entry.key, self.system.edit(crypttab.PATH)
        if not self.gives_key(volume):
            return
        if key in RANDOM:
            if entry.has("luks"):
                yield finding(FAIL, f"{key} cannot be the key of a LUKS volume", edit)
        elif ":" in key and not self.system.has(key):
            # systemd asks instead if the file is missing, but for the device only after a timeout.
            device = key.partition(":")[2]
            if not entry.has("keyfile-timeout") and not self.system.find(device):
                text = f"{device}, which has its key, is absent, and nobody would be asked instead"
                yield finding(
                    FAIL, text, "# attach it, or add keyfile-timeout=10s to its line:", edit
                )
        elif not key.startswith("/"):
            yield finding(FAIL, f"its third field, {key}, is neither none nor a key's path", edit)
        elif not self.system.find(key):
            yield finding(FAIL, f"its key file {key} is missing", edit)

    def image_faults(
        self, volume: Unlocking, image: Initramfs, arguments: str
    ) -> Iterator[Finding]:
        entry = volume.entry
        if entry and entry.key.startswith("/cryptroot/") and not image.sizes.get(entry.key[1:]):
            yield finding(FAIL, f"lacks the key file of {entry.name}")
