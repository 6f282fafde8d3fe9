# SPDX-License-Identifier: GPL-2.0-only
"""Other people's test vectors, which are read in place and never copied into this tree."""

import functools
import json
import os
from pathlib import Path

import pytest

DIRECTORY = Path(os.environ.get("PUBLIC_VECTORS", Path(__file__).parents[2] / "shared/vectors"))


@functools.cache
def load(name):
    """Return NAME.json. Call it inside a test: without the file, CI fails and others skip."""
    path = DIRECTORY / f"{name}.json"
    if not path.exists():
        message = f"no {path}; set PUBLIC_VECTORS to the directory that has it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    return json.loads(path.read_text())


def fields(name, listing, *members):
    """Return these hexadecimal members of each vector in a list of NAME.json, as bytes."""
    vectors = load(name)[listing]
    assert vectors
    return [[bytes.fromhex(vector[member]) for member in members] for vector in vectors]
