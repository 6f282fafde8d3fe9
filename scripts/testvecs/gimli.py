# SPDX-License-Identifier: GPL-2.0-only
"""The load-time vectors of Gimli-Cipher and Gimli-Hash."""

from model import gimli
from testvecs import Table, Vector, aead_vector, sample

# (associated data, message); dm-crypt sends 24 bytes of the former
AEAD_SIZES = [(0, 0), (15, 1), (16, 16), (24, 128), (33, 79)]
HASH_SIZES = [0, 15, 16, 100]


def _aead(ad_size: int, size: int, forged: bool = False) -> Vector:
    return aead_vector("gimli", gimli.encrypt, gimli.KEY_SIZE, ad_size, size, forged)


def _hash(size: int) -> Vector:
    plaintext = sample(f"gimli-256 plaintext {size}", size)
    return {"plaintext": plaintext, "psize": size, "digest": gimli.digest(plaintext)}


def tables() -> list[Table]:
    aeads = [*(_aead(*sizes) for sizes in AEAD_SIZES), _aead(5, 20, forged=True)]
    return [
        Table("aead_testvec", "gimli", aeads),
        Table("hash_testvec", "gimli_256", [_hash(size) for size in HASH_SIZES]),
    ]
