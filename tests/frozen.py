# SPDX-License-Identifier: GPL-2.0-only
"""The volumes in tests/volumes/, which every release must read."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

DIRECTORY = Path(__file__).parent / "volumes"


@dataclass
class Frozen:
    name: str
    cipher: str
    sector_size: int
    passphrase: str
    plaintext_sha256: str
    files_sha256: dict[str, str]

    def image(self):
        return gzip.decompress((DIRECTORY / self.name).read_bytes())


FROZEN = [Frozen(**entry) for entry in json.loads((DIRECTORY / "manifest.json").read_text())]
each_frozen_volume = pytest.mark.parametrize("frozen", FROZEN, ids=lambda frozen: frozen.name)
