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


@dataclass(frozen=True)
class KeyFields:
    """What a source of keys needs in a line: its third field, and options."""

    key: str = "none"
    options: tuple[str, ...] = ()

    def __add__(self, other: "KeyFields") -> "KeyFields":
        options = tuple(dict.fromkeys(self.options + other.options))
        return KeyFields(self.key if other.key == "none" else other.key, options)

    def __sub__(self, other: "KeyFields") -> "KeyFields":
        options = tuple(option for option in self.options if option not in other.options)
        return KeyFields("none" if self.key == other.key else self.key, options)

    def __str__(self) -> str:
        return f"{self.key} {','.join(self.options) or 'luks'}"

    @classmethod
    def parse(cls, text: str) -> "KeyFields":
        """From a line's third field on, with its escapes as they are written."""
        key, options = [*text.split(), "", ""][:2]
        return cls(key or "none", tuple(filter(None, options.split(","))))

    @classmethod
    def of(cls, entry: Entry) -> "KeyFields":
        return cls.parse(" ".join(entry.text.split()[2:]))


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


def entry_for(name: str, fields: KeyFields) -> Entry:
    """Of a line that is yet to be written."""
    return parse(f"{name} - {fields}\n")[0]


def with_fields(text: str, entry: Entry, fields: KeyFields) -> str:
    lines = text.split("\n")
    if fields != KeyFields.of(entry):
        pattern = r"^(\s*\S+\s+\S+)(?:[ \t]+\S+){0,2}"
        lines[entry.line - 1] = re.sub(pattern, lambda m: f"{m[1]} {fields}", lines[entry.line - 1])
    return "\n".join(lines)
