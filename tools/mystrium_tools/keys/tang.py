# SPDX-License-Identifier: GPL-2.0-or-later
"""A key that a tang server helps to recover, in the token that `clevis luks bind` would make.

A binding of the user's own, to any other pin of clevis, is fetched like it, and never removed.
"""

import base64
import hashlib
import json
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from .. import builders
from ..base import programs
from ..base.errors import Failure, explain
from ..base.findings import WARNING, Finding, finding
from ..host import crypttab, hardware
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from ..luks.luksmeta import JWE_FIELDS
from ..luks.metadata import Json
from .source import KeySource, NewKey, Unlocking

SECONDS = 30  # for one exchange with the server
PLACE = re.compile(r"(https?://[^\s#]+?)/?(?:#([-\w]+))?", re.ASCII)
OUT_OF_REACH = re.compile(r"https:|http://[^/:]*\.local\b", re.IGNORECASE)
AGENT = "/usr/lib/systemd/system/clevis-luks-askpass.path"  # of clevis-systemd


class Tang(KeySource):
    priority, name, token_type = 60, "tang", "clevis"
    where_help = "http://HOST[:PORT][#THUMBPRINT]"
    debian_package, needs_network = "clevis-initramfs", True

    def gives_key(self, volume: Unlocking) -> bool:
        return bool(self.enrolled(volume))

    def is_own_kind(self, token: Json) -> bool:
        return "tang" in _pin(token)

    def describe(self, token: Json) -> str:
        if not (server := _pin(token).get("tang")):
            return f"clevis's pin {_pin(token).get('pin')}"
        return f"the tang server {server['url']}, whose thumbprint is {_thumbprints(server)[0]}"

    def new_keys(self, where: str, volume: Unlocking) -> list[NewKey]:
        if not (place := PLACE.fullmatch(where)):
            raise Failure(f"{where} is no tang server: write {self.where_help}")
        (url, thumbprint), secret = place.groups(), secrets.token_hex(32)
        for fault in self._system_faults(volume):
            raise Failure("\n".join((f"tang cannot unlock the volume: {fault.text}", *fault.fixes)))
        url = _by_address(url) if volume.is_early else url
        for token in self.enrolled(volume):
            is_same = (server := _pin(token).get("tang", {})).get("url") == url
            if is_same and thumbprint in (None, *_thumbprints(server)) and self.fetch(token):
                return []
        try:
            jwe = _clevis("encrypt", "tang", json.dumps({"url": url}), "-y", stdin=secret)
        except Failure as error:
            raise Failure(f"cannot use the tang server {url}: {error}") from error
        members = dict(zip(JWE_FIELDS, jwe.strip().split("."), strict=True))
        token = {"type": self.token_type, "jwe": members}
        # clevis has verified that each of these keys signed the server's advertisement.
        if thumbprint not in (None, *_thumbprints(_pin(token)["tang"])):
            raise Failure(f"{self.describe(token)}, is not the one with {thumbprint}")
        if self.fetch(token) != secret.encode():
            raise Failure(f"the tang server {url} does not recover a key that is bound to it")
        return [NewKey(self, token, secret.encode())]

    def install(self, key: NewKey) -> None:
        self.keep_drivers(hardware.wired_modules(self.system.machine))

    def fetch(self, token: Json) -> bytes | None:
        with suppress(Failure, LookupError, TypeError):
            return _clevis("decrypt", stdin=".".join(token["jwe"][n] for n in JWE_FIELDS)).encode()
        return None

    def line_faults(self, entry: Entry, volume: Unlocking) -> Iterator[Finding]:
        if self._urls(volume):
            yield from self._system_faults(volume)

    def image_faults(
        self, volume: Unlocking, image: Initramfs, arguments: str
    ) -> Iterator[Finding]:
        if not self._urls(volume):
            return
        builder = builders.maker_of(self.system, image) or builders.find(self.system)
        if not all(map(image.has_program, ("clevis-decrypt-tang", "curl", "jose"))):
            yield finding(WARNING, "lacks clevis, so tang cannot unlock it")
        elif url := next(filter(OUT_OF_REACH.match, self._urls(volume)), None):
            fix = "# remove that key, and add http://ADDRESS with mystrium key; then:"
            yield finding(WARNING, f"has neither certificates nor mDNS, to reach {url}", fix)
        elif not builder.has_network(image, arguments):
            fix = "# add rd.neednet=1 to the kernel's arguments, and then:"
            yield finding(WARNING, "starts no network, so tang cannot unlock it", fix)
        elif lacking := self.system.lacking_in(image, hardware.wired_modules(self.system.machine)):
            yield finding(WARNING, f"lacks {' '.join(lacking)}, so it cannot reach the tang server")

    def _urls(self, volume: Unlocking) -> list[str]:
        return [pin["tang"]["url"] for pin in map(_pin, self.enrolled(volume)) if "tang" in pin]

    def _system_faults(self, volume: Unlocking) -> Iterator[Finding]:
        system, entry = self.system, volume.entry
        package, sign = builders.find(system).clevis if volume.is_early else ("systemd", AGENT)
        if not any(system.root.glob(sign[1:])):
            fix = system.install(f"clevis-{package}", f"clevis-{package}", "clevis")
            yield finding(WARNING, f"clevis-{package} is not installed", fix)
        elif entry and not volume.is_early and not entry.has("nofail", "noauto", "_netdev"):
            text = "its line needs the option _netdev, or the network would wait for the volume"
            yield finding(WARNING, text, "# there, and in fstab:", system.edit(crypttab.PATH))
        yield from self.cable_faults(volume)


def _by_address(url: str) -> str:
    """An initramfs has no certificates, hosts file or mDNS, and on Debian 12 no DNS."""
    if (parts := urlsplit(url)).scheme != "http":
        raise Failure(
            f"the boot has no certificates for {url}: give http://, which is safe for tang"
        )
    try:
        port = f":{parts.port}" if parts.port else ""
        return f"http://{socket.gethostbyname(parts.hostname or '')}{port}{parts.path}"
    except (OSError, ValueError) as error:
        raise Failure(
            f"cannot find the IPv4 address and port of {url}: {explain(error)}"
        ) from error


def _clevis(*arguments: str, stdin: str) -> str:
    return programs.run("clevis", *arguments, stdin=stdin, seconds=SECONDS)


def _pin(token: Json) -> dict[str, Any]:
    """The settings in the JWE's protected header. Empty if that is damaged."""
    with suppress(ValueError, LookupError, TypeError):
        return dict(
            json.loads(base64.urlsafe_b64decode(token["jwe"]["protected"] + "=="))["clevis"]
        )
    return {}


def _thumbprints(server: Json) -> list[str]:
    """Of the signing keys, by RFC 7638, as tang-show-keys prints them."""
    signing = (key for key in server["adv"]["keys"] if "verify" in key.get("key_ops", ()))
    members = ({name: key.get(name) for name in ("crv", "kty", "x", "y")} for key in signing)
    digests = (hashlib.sha256(json.dumps(m, separators=(",", ":")).encode()) for m in members)
    return [base64.urlsafe_b64encode(d.digest()).decode().rstrip("=") for d in digests] or [
        "unknown"
    ]
