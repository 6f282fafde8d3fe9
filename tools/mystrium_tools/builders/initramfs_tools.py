# SPDX-License-Identifier: GPL-2.0-or-later
"""initramfs-tools, with the hook of Debian's cryptsetup-initramfs.

That hook reads crypttab with the shell, which keeps carriage returns, and takes a comment after
the options for part of them.
"""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from ..base.findings import FAIL, Finding, finding
from ..host import crypttab
from ..host.crypttab import PATH as TABLE
from ..host.crypttab import Entry
from ..host.initramfs import Initramfs
from ..host.tree import shell_settings
from .builder import UPDATE_INITRAMFS, Builder

FOLDER, HOOK_SETTINGS = "/etc/initramfs-tools", "/etc/cryptsetup-initramfs/conf-hook"
POSITIVE = ("size", "keyfile-size", "sector-size")
NUMBERS = (*POSITIVE, "offset", "skip", "tries", "keyslot", "key-slot", "keyfile-offset")
HOOKS, BOOT_ORDER = "/usr/share/initramfs-tools/hooks", "scripts/local-top/ORDER"
DROPS = "so cryptsetup's hook drops the line"


class InitramfsTools(Builder):
    name, priority, copies_crypttab, can_override_root = "initramfs-tools", 20, True, True
    early_option, clevis, image_files = "initramfs", ("initramfs", f"{HOOKS}/clevis"), (BOOT_ORDER,)
    root_needs: ClassVar = {
        f"{HOOKS}/cryptroot": "first: sudo apt install cryptsetup-initramfs",
        f"{HOOKS}/mystrium-convert": "first install Mystrium's tools",
    }
    advice = "update-initramfs -u does nothing under update_initramfs=no, or with /boot read-only"

    def evidence(self) -> str | None:
        return f"{UPDATE_INITRAMFS} exists" if self.system.has(UPDATE_INITRAMFS) else None

    def images(self, release: str) -> list[Path]:
        return [self.system.root / f"boot/initrd.img-{release}"]

    def update(self, release: str, image: str, force: bool = False) -> list[str]:
        return self.update_initramfs(release, force)

    def build(self, release: str, target: str) -> list[str]:
        return ["mkinitramfs", "-o", target, release]

    def starts_converter(self, image: Initramfs) -> bool:
        return bool(re.search(r"(?s)/mystrium-convert .*/cryptroot ", image.text(BOOT_ORDER)))

    def always_include(self, modules: Iterable[str]) -> None:
        self.add_settings(f"{FOLDER}/modules", *modules)

    def before_rescue_build(self) -> list[str]:
        command = f"sh -c 'echo MODULES=most >{FOLDER}/conf.d/zz-rescue'"
        return [command] if self._settings().get("MODULES") == "dep" else []

    def resume_source(self) -> str:
        return self._settings().get("RESUME") or "auto"

    def line_faults(self, entry: Entry, is_root: bool, is_plain: bool) -> Iterator[Finding]:
        system, edit = self.system, self.system.edit(TABLE)
        if not entry.text.endswith("\n"):
            yield finding(FAIL, f"{TABLE} has no final newline, {DROPS}", system.sed(TABLE, "$a\\"))
        fields = re.split(r"[ \t]+", entry.text.strip(" \t\n"), maxsplit=3)
        key, rest = [*fields, "", "", ""][2:4]
        misread = _misread_options(entry, crypttab.parse_options(rest), is_root, is_plain)
        if not entry.key:
            fix = system.sed(TABLE, rf"{entry.line}s/\s*$/ none/")
            yield finding(FAIL, f"its line has no third field, {DROPS}", fix)
        elif "\r" in key or any("\\r" in option for option in misread):
            fix = system.sed(TABLE, r"s/\r$//")
            yield finding(FAIL, f"its line ends in CRLF, {DROPS} or misreads it", fix)
        elif misread:
            yield finding(FAIL, f"cryptsetup's hook reads {misread[0]}, which it cannot use", edit)
        elif name := entry.options.get("keyscript"):
            script = system.path(Path("/lib/cryptsetup/scripts", name))
            if not (script.is_file() and os.access(script, os.X_OK)):
                text = f"its keyscript {name} is missing or not executable, {DROPS}"
                yield finding(FAIL, text, edit)
        elif key == "-":
            yield finding(FAIL, "cryptsetup's hook takes - for a key file: write none", edit)
        elif ":" in key and not system.has(entry.key):
            yield finding(FAIL, "cryptsetup's hook knows no key file on another device", edit)
        elif is_root and key.startswith("/") and system.find(key):
            pattern = shell_settings(system.path(HOOK_SETTINGS)).get("KEYFILE_PATTERN", "")
            if not fnmatch.fnmatchcase(key, pattern):
                text = f"KEYFILE_PATTERN does not match its key file, {DROPS}"
                yield finding(FAIL, text, system.edit(HOOK_SETTINGS))

    def _settings(self) -> dict[str, str]:
        folder = self.system.path(FOLDER)
        return shell_settings(folder / "initramfs.conf", *sorted(folder.glob("conf.d/*")))


def _misread_options(
    entry: Entry, seen: dict[str, str], is_root: bool, is_plain: bool
) -> list[str]:
    """Those of the options, as the hook sees them, that are not what the user meant."""

    def is_misread(name: str, value: str) -> bool:
        if name in NUMBERS:
            return not re.fullmatch(r"0*[1-9]\d*" if name in POSITIVE else r"\d+", value)
        if name in ("cipher", "hash"):
            return is_plain and not re.fullmatch(r"\S+", value)
        return name in ("header", "keyscript") and value != entry.options.get(name)

    misread = [f"{name}={value!r}" for name, value in seen.items() if is_misread(name, value)]
    if entry.has("initramfs") and "initramfs" not in seen and not is_root:
        misread += [repr(name) for name in seen if name.startswith("initramfs")]
    return misread
