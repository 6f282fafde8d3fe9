# SPDX-License-Identifier: GPL-2.0-only
"""Mysterion's load-time vectors, for the cipher and for its ECB drivers."""

from model import mysterion
from testvecs import Table, Vector, sample

# One block, a partial narrow batch, and a wide batch with blocks to spare
BLOCKS = [1, 7, 34]


def _vector(blocks: int) -> Vector:
    key = sample(f"mysterion key {blocks}", mysterion.KEY_SIZE)
    ptext = sample(f"mysterion ptext {blocks}", blocks * mysterion.BLOCK_SIZE)
    ctext = mysterion.encrypt(key, ptext)
    return {"key": key, "klen": len(key), "ptext": ptext, "ctext": ctext, "len": len(ptext)}


def tables() -> list[Table]:
    return [Table("cipher_testvec", "mysterion", [_vector(blocks) for blocks in BLOCKS])]
