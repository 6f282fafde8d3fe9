# SPDX-License-Identifier: GPL-2.0-only
"""The contents of testmgr_vectors.h.

Each module of this package defines tables(), which returns a list of Table.
gen_vectors.py finds the modules by itself.
"""

import hashlib
from collections.abc import Callable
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


def aead_vector(
    name: str,
    encrypt: Callable[[bytes, bytes, bytes, bytes], bytes],
    key_size: int,
    ad_size: int,
    size: int,
    forged: bool = False,
) -> Vector:
    """For a cipher with a nonce of 16 bytes."""
    key = sample(f"{name} key {size}", key_size)
    iv = sample(f"{name} iv {size}", 16)
    assoc = sample(f"{name} assoc {size}", ad_size)
    ptext = sample(f"{name} ptext {size}", size)
    ctext = encrypt(key, iv, assoc, ptext)
    vector: Vector = {
        "key": key,
        "klen": len(key),
        "iv": iv,
        "assoc": assoc,
        "alen": ad_size,
        "ptext": ptext,
        "plen": size,
        "ctext": ctext,
        "clen": len(ctext),
    }
    if forged:
        # Only the last byte is wrong. testmgr still needs plen, to find the size of the tag.
        del vector["ptext"]
        vector |= {"ctext": ctext[:-1] + bytes([ctext[-1] ^ 0x80]), "novrfy": 1}
    return vector
