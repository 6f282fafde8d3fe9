# SPDX-License-Identifier: GPL-2.0-or-later
"""The edits of the system's files, from text to text. Making one twice is like making it once."""

import re

from ...host import crypttab, fstab
from ...host.tree import with_lines


def _with_field(text: str, line: int, field: int, value: str) -> str:
    lines = text.split("\n")
    start, end = list(re.finditer(r"[^ \t\r]+", lines[line - 1]))[field].span()
    lines[line - 1] = lines[line - 1][:start] + value + lines[line - 1][end:]
    return "\n".join(lines)


def crypttab_with(text: str, name: str, source: str, key_fields: str) -> str:
    if any(entry.name == name for entry in crypttab.parse(text)):
        return text
    return with_lines(text, f"{name} {source} {key_fields}")


def crypttab_without(text: str, name: str) -> str:
    gone = {entry.line for entry in crypttab.parse(text) if entry.name == name}
    return "\n".join(line for n, line in enumerate(text.split("\n"), 1) if n not in gone)


def crypttab_with_source(text: str, name: str, source: str) -> str:
    for entry in crypttab.parse(text):
        if entry.name == name and entry.source:
            text = _with_field(text, entry.line, 1, source)
    return text


def fstab_with_source(text: str, target: str, source: str) -> str:
    for mount in fstab.parse(text):
        if mount.target == target:
            text = _with_field(text, mount.line, 0, source)
    return text


def fstab_with_option(text: str, option: str) -> str:
    """For the root."""
    for mount in fstab.parse(text):
        if mount.target == "/" and option not in mount.options:
            fields = text.split("\n")[mount.line - 1].split()
            last = min(len(fields) - 1, 3)  # the type and the options may be left out
            rest = [fields[1], mount.type, ",".join((*mount.options, option))][last - 1 :]
            text = _with_field(text, mount.line, last, " ".join(rest))
    return text
