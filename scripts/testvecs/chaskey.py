# SPDX-License-Identifier: GPL-2.0-only
"""Chaskey's load-time vectors, for each number of rounds."""

from model import chaskey
from testvecs import Table, Vector, sample

SIZES = [0, 15, 16, 17, 64]  # both subkeys, after no other block and after some


def _vector(name: str, size: int) -> Vector:
    key = sample(f"{name} key {size}", chaskey.SIZE)
    plaintext = sample(f"{name} plaintext {size}", size)
    digest = chaskey.mac(key, plaintext, chaskey.ROUNDS[name])
    return {"key": key, "ksize": len(key), "plaintext": plaintext, "psize": size, "digest": digest}


def tables() -> list[Table]:
    return [
        Table("hash_testvec", name, [_vector(name, size) for size in SIZES])
        for name in chaskey.ROUNDS
    ]
