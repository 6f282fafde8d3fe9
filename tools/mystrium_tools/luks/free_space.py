# SPDX-License-Identifier: GPL-2.0-or-later
"""The header's record of free space that a conversion has skipped, and that may hold old content.

It has a token of its own, since the volume is an ordinary one meanwhile.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..base import files
from ..base.errors import Failure
from ..base.extents import Extents
from . import metadata as md
from .metadata import Json
from .reencryption import ALIGNMENT

TOKEN_TYPE, VERSION = "mystrium-free-space", 1
FOLDER = Path("/var/lib/mystrium/free-space")


def skipped(metadata: Json) -> Extents:
    """As positions in the volume, and in whole blocks. An encryption's steps need not be."""
    runs = (run for t in md.tokens(metadata, TOKEN_TYPE) for run in Extents.unpack(t["skipped"]))
    return Extents(range(r.start - r.start % ALIGNMENT, r.stop + -r.stop % ALIGNMENT) for r in runs)


def set_skipped(metadata: Json, extents: Extents) -> None:
    md.remove_tokens(metadata, md.tokens(metadata, TOKEN_TYPE))
    if extents:
        token = {"type": TOKEN_TYPE, "keyslots": [], "version": VERSION, "skipped": extents.pack()}
        md.add(metadata, "tokens", token)


@dataclass
class Progress:
    """How far the clearing is. Losing its file only means starting again."""

    path: Path
    left: Extents  # may still hold old content
    scanned: int = 0  # up to this position, nothing in that is blank

    @classmethod
    def load(cls, metadata: Json, folder: Path) -> Self:
        """The file is named after the volume key, so a later conversion starts anew."""
        path = folder / f"{md.key_id(metadata)}.json"
        try:
            fields = json.loads(path.read_bytes())
            return cls(path, Extents.unpack(fields["left"]), int(fields["scanned"]))
        except (FileNotFoundError, Failure, ValueError, LookupError, TypeError):
            return cls(path, skipped(metadata))

    def save(self) -> None:
        fields = {"left": self.left.pack(), "scanned": self.scanned}
        files.replace(self.path, json.dumps(fields).encode(), 0o600)
