# SPDX-License-Identifier: GPL-2.0-or-later
"""A passphrase that is typed over ssh, through dropbear-initramfs."""

import re
from collections.abc import Iterator

from ..base.findings import WARNING, Finding, finding
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from .source import KeySource

HOOK, KEYS = "/usr/share/initramfs-tools/hooks/dropbear", "/etc/dropbear/initramfs/authorized_keys"
PUBLIC_KEY = re.compile(r"^(?:[^#\n]* )?(?:ssh-rsa|ssh-ed25519|ecdsa-sha2-nistp\d+) AAAA", re.M)


class Ssh(KeySource):
    priority, image_files = 20, ("authorized_keys",)

    def prompt(self, arguments: str, trusts_console: bool) -> str | None:
        way = "over ssh: log in as root by cable, not Wi-Fi, and run cryptroot-unlock"
        return way if self._is_set_up() else None

    def image_faults(self, entry: Entry | None, image: Initramfs) -> Iterator[Finding]:
        keys = (image.text(path) for path in image.contents if path.endswith(self.image_files))
        is_usable = image.has_program("dropbear") and any(map(PUBLIC_KEY.search, keys))
        is_meant = image.has_program("dropbear") or self._is_set_up()
        if is_meant and not is_usable:
            copy = self.system.sudo(f"cp ~/.ssh/authorized_keys {KEYS}") + "  # and then:"
            text = "lacks dropbear or your ssh key, so ssh cannot unlock it"
            yield finding(WARNING, text, "" if self._is_set_up() else copy)

    def _is_set_up(self) -> bool:
        return self.system.has(HOOK) and bool(PUBLIC_KEY.search(self.system.text(KEYS)))
