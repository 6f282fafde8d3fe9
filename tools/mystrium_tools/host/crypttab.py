# SPDX-License-Identifier: GPL-2.0-or-later
"""/etc/crypttab, with each line as it is written."""

import re
from dataclasses import dataclass
from pathlib import Path

from .fstab import unescape
from .tree import read_text

PATH = "/etc/crypttab"
NO_KEY_FILE = ("", "none", "-")  # Debian's hook knows only "none"


@dataclass(frozen=True)
class Entry:
    """One line. The fields are as systemd splits them, and a missing one is empty."""

    line: int  # from 1, counting line feeds only
    text: str  # as written, with its line ending if it has one
    name: str
    source: str
    key: str
    options: dict[str, str]  # a flag's value is empty

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)


def parse_options(field: str) -> dict[str, str]:
    pairs = (option.partition("=") for option in re.split(r"(?<!\\),", field))
    return {name: unescape(value) for name, _, value in pairs if name}


def parse(text: str) -> list[Entry]:
    """Every line but blank ones and comments, whether or not the boot would accept it."""
    entries = []
    for number, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", text), 1):
        fields = re.findall(r"[^ \t\r\n]+", line)
        if fields and not fields[0].startswith("#"):
            name, source, key, options = [*fields, "", "", ""][:4]
            entries.append(
                Entry(number, line, name, unescape(source), unescape(key), parse_options(options))
            )
    return entries


def read(path: Path) -> list[Entry]:
    """A missing file has no entries."""
    return parse(read_text(path))
