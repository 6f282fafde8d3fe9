# SPDX-License-Identifier: GPL-2.0-only
"""Other people's test vectors, which are read in place and never copied into this tree."""

import functools
import json
import os
from pathlib import Path

import pytest

DIRECTORY = Path(os.environ.get("PUBLIC_VECTORS", Path(__file__).parents[2] / "shared/vectors"))


# Where each file's vectors were published
SOURCES = {
    "chaskey": "Nicky Mouha's reference code",
    "cryptmt3": "the authors' C++ library and eSTREAM submission",
    "gimli-aead": "the Gimli team's NIST submission, and Rhys Weatherley's lightweight-crypto",
    "gimli-hash": "the Gimli team's NIST submission, and Rhys Weatherley's lightweight-crypto",
    "mysterion": "Daan Sprenkels and Jordi Riemens's implementation",
    "mystrium": "this tree, as tests/vectors/mystrium.json",
}
missing = set()


def pytest_terminal_summary(terminalreporter):
    if missing:
        terminalreporter.section("not checked against outside vectors")
        for name in sorted(missing):
            terminalreporter.line(f"{name}.json: from {SOURCES[name]}")
        terminalreporter.line(
            "Save those vectors as JSON with the fields that tests/test_*model.py read, in hex, "
            "and set PUBLIC_VECTORS to their directory."
        )


@functools.cache
def load(name):
    """Return NAME.json. Call it inside a test: without the file, CI fails and others skip."""
    path = DIRECTORY / f"{name}.json"
    if not path.exists():
        missing.add(name)
        message = f"no {path}; set PUBLIC_VECTORS to the directory that has it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    return json.loads(path.read_text())


def fields(name, listing, *members):
    """Return these hexadecimal members of each vector in a list of NAME.json, as bytes."""
    vectors = load(name)[listing]
    assert vectors
    return [[bytes.fromhex(vector[member]) for member in members] for vector in vectors]
