# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium's load-time vectors: few, since they stay in the module."""

from model import mystrium
from testvecs import Table, Vector, sample

IV_SIZE = 32

# (key length, message length)
SIZES = [
    (32, 129),  # the shortest message
    (47, 735),  # a partial block, whose encoded length spills into the next
    (63, 512),
    (32, 4096),
    (32, 4421),  # beyond the masks that setkey stores
]


def _vector(key_size: int, size: int) -> Vector:
    key = sample(f"mystrium key {size}", key_size)
    iv = sample(f"mystrium iv {size}", IV_SIZE)
    ptext = sample(f"mystrium ptext {size}", size)
    ctext = mystrium.encrypt(key, iv, ptext)
    return {"key": key, "klen": key_size, "iv": iv, "ptext": ptext, "ctext": ctext, "len": size}


def tables() -> list[Table]:
    return [Table("cipher_testvec", "mystrium", [_vector(*sizes) for sizes in SIZES])]
