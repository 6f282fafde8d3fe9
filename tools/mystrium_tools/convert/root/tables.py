# SPDX-License-Identifier: GPL-2.0-or-later
"""The edits of the system's files, from text to text. Making one twice is like making it once."""

import re
from collections.abc import Iterable

from ...host import crypttab, fstab
from ...host.tree import with_lines


def _with_field(text: str, line: int, field: int, value: str) -> str:
    lines = text.split("\n")
    start, end = list(re.finditer(r"[^ \t\r]+", lines[line - 1]))[field].span()
    lines[line - 1] = lines[line - 1][:start] + value + lines[line - 1][end:]
    return "\n".join(lines)


def crypttab_with(text: str, name: str, source: str) -> str:
    if any(entry.name == name for entry in crypttab.parse(text)):
        return text
    return with_lines(text, f"{name} {source} none luks,initramfs")


def crypttab_with_source(text: str, name: str, source: str) -> str:
    for entry in crypttab.parse(text):
        if entry.name == name and entry.source:
            text = _with_field(text, entry.line, 1, source)
    return text


def fstab_with_root(text: str, source: str) -> str:
    for mount in fstab.parse(text):
        if mount.target == "/":
            text = _with_field(text, mount.line, 0, source)
    return text


def modules_with(text: str, modules: Iterable[str]) -> str:
    """For /etc/initramfs-tools/modules, where a carriage return would be part of the name."""
    listed = {line.strip(" \t").partition(" ")[0] for line in text.split("\n")}
    return with_lines(text, *(module for module in modules if module not in listed))
