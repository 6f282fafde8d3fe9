# SPDX-License-Identifier: GPL-2.0-only
"""A volume's line of crypttab, read as the boot reads it.

systemd reads every line. Debian's hook for initramfs-tools reads those of the early volumes with
the shell, which keeps carriage returns, and takes a comment after the options for part of them.
"""

import fnmatch
import os
import re
import shlex
from collections.abc import Iterator

from ..system import crypttab
from ..system.crypttab import NO_KEY_FILE, Entry
from ..system.tree import read_text, shell_settings
from .report import FAIL, UNKNOWN, Report
from .system import INITRAMFS_TOOLS, System
from .volumes import Volume, Volumes, forgiving

Fault = tuple[str, str]  # the cause, and the fix

TABLE = "/etc/crypttab"
POSITIVE = ("size", "keyfile-size", "sector-size")
NUMBERS = (*POSITIVE, "offset", "skip", "tries", "keyslot", "key-slot", "keyfile-offset")
GENERATOR = "/usr/lib/systemd/system-generators/systemd-cryptsetup-generator"
SYSTEMD = "/usr/lib/systemd/systemd"


def check(system: System, volumes: Volumes, volume: Volume, report: Report) -> None:
    if not (entry := volume.entry) or entry not in volumes.table:
        return
    by_hook = volume.is_early and system.builder == INITRAMFS_TOOLS
    faults = [*_for_anyone(system, volumes, volume, entry)]
    if by_hook:
        faults += _for_the_hook(system, volume, entry)
    # initramfs-tools ignores x-initrd.attach, and so leaves such a volume to systemd.
    is_taken = volume.is_root or volume.is_resumed_from or entry.has("initramfs")
    if not entry.has("noauto") and (not volume.is_early or (by_hook and not is_taken)):
        faults += _for_systemd(system, entry)
    for cause, fix in faults:
        again = "# then check again: the initramfs may need rebuilding" if volume.is_early else ""
        report.add(FAIL, f"{volume.name}: {cause}", fix, again)
    if (
        not by_hook
        and ":" in entry.key
        and not entry.has("keyscript")
        and not system.has(entry.key)
    ):
        report.add(UNKNOWN, f"{volume.name}: cannot see its key file, which is on another device")


def _sed(system: System, script: str) -> str:
    return system.sudo(f"sed -i {shlex.quote(script)} {TABLE}")


def _for_anyone(system: System, volumes: Volumes, volume: Volume, entry: Entry) -> Iterator[Fault]:
    if read_text(system.path(TABLE)).startswith("\ufeff"):
        cause = f"{TABLE} starts with a byte order mark, which the boot takes for part of a name"
        yield cause, _sed(system, r"1s/^\xef\xbb\xbf//")
    if volume.device and not system.find(entry.source):
        tag, _, value = forgiving(entry.source).partition("=")
        script = rf"{entry.line}s/{tag}=/{tag}=/I"
        script += rf"; {entry.line}s/UUID=\(\S*\)/UUID=\L\1/" if tag.endswith("UUID") else ""
        yield f"the boot will not find {entry.source}: write {tag}={value}", _sed(system, script)
    if sum(other.name == entry.name for other in volumes.table) > 1:
        yield f"{TABLE} has several lines of this name", system.edit(TABLE)


def _for_systemd(system: System, entry: Entry) -> Iterator[Fault]:
    if system.has(SYSTEMD) and not system.has(GENERATOR):
        yield (
            "nothing reads crypttab",
            system.install("systemd-cryptsetup", "systemd-udev", "systemd"),
        )
    elif system.has(SYSTEMD) and entry.has("keyscript"):
        yield "systemd ignores keyscript=; add the option initramfs", system.edit(TABLE)
    elif not entry.has("keyscript") and ":" not in entry.key:
        yield from _key_file(system, entry, entry.key)


def _key_file(system: System, entry: Entry, key: str) -> Iterator[Fault]:
    if key in NO_KEY_FILE or key in ("/dev/random", "/dev/urandom", "/dev/hwrng"):
        if key.startswith("/") and entry.has("luks"):
            yield f"{key} cannot be the key of a LUKS volume", system.edit(TABLE)
    elif not key.startswith("/"):
        yield f"its third field, {key}, is neither none nor the path of a key", system.edit(TABLE)
    elif not system.find(key):
        yield f"its key file {key} is missing", system.edit(TABLE)


def _for_the_hook(system: System, volume: Volume, entry: Entry) -> Iterator[Fault]:
    drops = "so cryptsetup's hook drops the line"
    if not entry.text.endswith("\n"):
        yield f"{TABLE} has no final newline, {drops}", _sed(system, "$a\\")
    _, _, key, rest = [*re.split(r"[ \t]+", entry.text.strip(" \t\n"), maxsplit=3), "", "", ""][:4]
    options = crypttab.parse_options(rest)
    unreadable = [
        f"{name}={value!r}"
        for name, value in options.items()
        if (
            name in NUMBERS
            and not re.fullmatch(r"0*[1-9]\d*" if name in POSITIVE else r"\d+", value)
        )
        or (name in ("cipher", "hash") and not volume.dump and not re.fullmatch(r"\S+", value))
        or (name in ("header", "keyscript") and value != entry.options.get(name))
    ]
    if entry.has("initramfs") and "initramfs" not in options and not volume.is_root:
        unreadable += [repr(name) for name in options if name.startswith("initramfs")]
    if not entry.key:
        yield f"its line has no third field, {drops}", _sed(system, rf"{entry.line}s/\s*$/ none/")
    elif "\r" in key or any("\\r" in option for option in unreadable):
        yield f"its line ends in CRLF, {drops} or misreads it", _sed(system, r"s/\r$//")
    elif unreadable:
        yield f"cryptsetup's hook reads {unreadable[0]}, which it cannot use", system.edit(TABLE)
    elif "keyscript" in options:
        script = system.path(os.path.join("/lib/cryptsetup/scripts", options["keyscript"]))  # noqa: PTH118
        if not (script.is_file() and os.access(script, os.X_OK)):
            cause = f"its keyscript {options['keyscript']} is missing or not executable, {drops}"
            yield cause, system.edit(TABLE)
    elif key == "-":
        yield "cryptsetup's hook takes - for a key file: write none", system.edit(TABLE)
    elif faults := list(_key_file(system, entry, entry.key)):
        yield from faults
    elif key != "none" and volume.is_root:
        settings = "/etc/cryptsetup-initramfs/conf-hook"
        if not fnmatch.fnmatchcase(
            key, shell_settings(system.path(settings)).get("KEYFILE_PATTERN", "")
        ):
            yield f"KEYFILE_PATTERN does not match its key file, {drops}", system.edit(settings)
