# SPDX-License-Identifier: GPL-2.0-or-later
"""A passphrase that is typed over ssh, through dropbear-initramfs."""

import base64
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from .. import builders
from ..base import files
from ..base.errors import Failure
from ..base.findings import WARNING, Finding, finding
from ..host import hardware
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from ..host.tree import read_text, with_lines
from ..luks.metadata import Json
from .source import KeySource, NewKey, Unlocking

HOOK, KEYS = "/usr/share/initramfs-tools/hooks/dropbear", "/etc/dropbear/initramfs/authorized_keys"
# Its kind and content, and its comment
PUBLIC_KEY = re.compile(
    r"^(?:[^#\n]* )?((?:ssh-rsa|ssh-ed25519|ecdsa-sha2-nistp\d+) AAAA\S*)[ \t]*([^\r\n]*)", re.M
)
ONLY_TO_UNLOCK = (
    'no-port-forwarding,no-agent-forwarding,no-X11-forwarding,command="cryptroot-unlock"'
)
# A list that is merely empty may be so by accident.
NONE_WANTED = "# `mystrium key remove` took the last key: ssh is not meant to unlock."


class Ssh(KeySource):
    priority, name, image_files = 20, "ssh", ("authorized_keys",)
    way_to_answer = "over ssh: log in as root by cable, not Wi-Fi, and run cryptroot-unlock"
    where_help, debian_package = "a file with public keys", "dropbear-initramfs"

    def prompt(self, arguments: str, trusts_console: bool) -> str | None:
        return self.way_to_answer if self._authorized() else None

    def enrolled(self, volume: Unlocking) -> list[Json]:
        keys = self._authorized() if volume.is_early else {}
        return [{"key": key, "comment": comment} for key, comment in keys.items()]

    def describe(self, token: Json) -> str:
        return f"the ssh key {token['comment'] or '...' + token['key'][-12:]}"

    def new_keys(self, where: str, volume: Unlocking) -> list[NewKey]:
        if not volume.is_early:
            raise Failure("ssh unlocks only what the initramfs opens: log in, and open this volume")
        if not (builder := builders.find(self.system)).copies_crypttab:
            raise Failure(f"dropbear does not run in an image of {builder.name}: use usb or tang")
        if not self.system.has(HOOK):
            raise Failure(f"ssh needs dropbear. First: sudo apt install {self.debian_package}")
        for fault in self.cable_faults(volume):
            raise Failure(f"{fault.text}: plug one in")
        if not Path(where).exists():
            raise Failure(f"{where} does not exist: give a file such as ~/.ssh/authorized_keys")
        # A line with options is that of a certificate authority, or of a key for something else.
        lines = PUBLIC_KEY.finditer(read_text(Path(where)))
        given = {line[1]: line[2] for line in lines if line[0].lstrip().startswith(line[1])}
        if not given:
            raise Failure(
                f"{where} has no public key of the kind ed25519, ecdsa or rsa on a line without "
                "options: give a file such as ~/.ssh/authorized_keys or ~/.ssh/id_ed25519.pub"
            )
        if not all(map(_is_whole, given)):
            raise Failure(f"a key in {where} is cut short: each must be on one line")
        new = given.keys() - self._authorized()
        return [NewKey(self, {"key": key, "comment": given[key]}) for key in sorted(new)]

    def install(self, key: NewKey) -> None:
        line = f"{ONLY_TO_UNLOCK} {key.token['key']} {key.token['comment']}"
        self._edit(lambda text: with_lines(text.replace(f"{NONE_WANTED}\n", ""), line))
        self.keep_drivers(hardware.wired_modules(self.system.machine))

    def uninstall(self, token: Json) -> None:
        line = re.compile(rf"(?m)^.*{re.escape(token['key'])}.*\n?")

        def without_key(text: str) -> str:
            rest = line.sub("", text)
            return rest if PUBLIC_KEY.search(rest) else with_lines(rest, NONE_WANTED)

        self._edit(without_key)

    def line_faults(self, entry: Entry, volume: Unlocking) -> Iterator[Finding]:
        yield from self.cable_faults(volume) if self.enrolled(volume) else ()

    def image_faults(
        self, volume: Unlocking, image: Initramfs, arguments: str
    ) -> Iterator[Finding]:
        texts = (image.text(path) for path in image.contents if path.endswith(self.image_files))
        keys, wanted = dict(PUBLIC_KEY.findall("\n".join(texts))), self._authorized()
        has_dropbear, has_list = image.has_program("dropbear"), self.system.has(KEYS)
        if has_dropbear and has_list and keys and keys.keys() != wanted.keys():
            yield finding(WARNING, f"has other ssh keys than {KEYS} has")
        elif not (has_dropbear and keys):
            if wanted or (has_dropbear and NONE_WANTED not in self._list()):
                add = self.system.sudo("mystrium key add ssh ~/.ssh/authorized_keys")
                text = "lacks dropbear or your ssh key, so ssh cannot unlock it"
                yield finding(WARNING, text, "" if wanted else f"{add}  # and then:")
        elif not any(path.endswith("_host_key") for path in image.sizes):
            fix = self.system.sudo("dpkg-reconfigure dropbear-initramfs")
            yield finding(WARNING, "lacks dropbear's host key, so ssh cannot unlock it", fix)
        elif lacking := self.system.lacking_in(image, hardware.wired_modules(self.system.machine)):
            yield finding(WARNING, f"lacks {' '.join(lacking)}, so ssh cannot reach it")

    def _authorized(self) -> dict[str, str]:
        return dict(PUBLIC_KEY.findall(self._list())) if self.system.has(HOOK) else {}

    def _list(self) -> str:
        """Without KEYS, dropbear's hook takes the files id_*.pub beside it."""
        path = self.system.path(KEYS)
        return "".join(map(read_text, [path] if path.exists() else path.parent.glob("id_*.pub")))

    def _edit(self, change: Callable[[str], str]) -> None:
        files.replace(self.system.path(KEYS), os.fsencode(change(self._list())))


def _is_whole(key: str) -> bool:
    """It is at least two strings, each after its length (RFC 4253, section 6.6)."""
    try:
        rest, count = base64.b64decode(key.split()[1], validate=True), 0
    except ValueError:
        return False
    while len(rest) >= (end := 4 + int.from_bytes(rest[:4])):
        rest, count = rest[end:], count + 1
    return not rest and count >= (2 if "ed25519" in key.split()[0] else 3)
