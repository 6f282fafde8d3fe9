# SPDX-License-Identifier: GPL-2.0-or-later
"""The small files of a system that may be mounted below another."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path

from ..base import files
from ..base.errors import CannotTell

MAX_TEXT = 16 << 20
MAX_LINKS = 40  # as in the kernel


def inside(root: Path, path: str | Path) -> Path:
    """Resolve a path as the system at root would: its absolute links stay below root."""
    here, parts, links = root, list(reversed(Path(path).parts)), 0
    while parts:
        part = parts.pop()
        if part.startswith("/"):
            here = root
        elif part == "..":
            here = here if here == root else here.parent
        elif links < MAX_LINKS and os.path.islink(here / part):  # noqa: PTH114 (never raises)
            target, links = (here / part).readlink(), links + 1
            if target.is_relative_to(root):
                target = "/" / target.relative_to(root)
            parts += reversed(target.parts)
        else:
            here /= part
    return here


def read_bytes(path: Path) -> bytes:
    """A small file's content, or nothing if there is no such file."""
    content = bytearray()
    try:
        with path.open("rb") as file:
            # In pieces: /proc/sys allocates as much as is asked for, and fails.
            while len(content) <= MAX_TEXT and (piece := file.read1()):
                content += piece
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return b""
    except OSError as error:
        raise CannotTell(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_TEXT:
        raise CannotTell(f"{path} is over {MAX_TEXT >> 20} MiB")
    return bytes(content)


def read_text(path: Path) -> str:
    """Carriage returns stay, as at boot. verdict/ reports a byte order mark, which goes here."""
    return os.fsdecode(read_bytes(path).removeprefix(codecs.BOM_UTF8))


def edit(path: Path, change: Callable[[str], str]) -> None:
    if (text := change(read_text(path))) != read_text(path):
        files.replace(path, os.fsencode(text))


def with_lines(text: str, *lines: str) -> str:
    added = "".join(f"{line}\n" for line in lines)
    return text + ("\n" if added and text and not text.endswith("\n") else "") + added


def shell_settings(*paths: Path) -> dict[str, str]:
    """The NAME=VALUE lines of these files, without quotes or comments. The last one wins."""
    settings = {}
    for path in paths:
        for line in read_text(path).splitlines():
            name, equals, value = line.strip().removeprefix("export ").partition("=")
            if equals and name.isidentifier():
                settings[name] = value.partition(" #")[0].strip().strip("\"'")
    return settings
