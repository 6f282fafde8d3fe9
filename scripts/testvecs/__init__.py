# SPDX-License-Identifier: GPL-2.0-only
"""The contents of testmgr_vectors.h.

Each module of this package defines tables(), which returns a list of Table.
gen_vectors.py finds the modules by itself.
"""

import hashlib
from typing import NamedTuple

Vector = dict[str, bytes | int]


class Table(NamedTuple):
    """The C array NAME_tv_template; a vector's keys are members of the struct."""

    struct: str
    name: str
    vectors: list[Vector]


def sample(label: str, length: int) -> bytes:
    """Return bytes that look random and depend only on the label."""
    return hashlib.shake_128(label.encode()).digest(length)
