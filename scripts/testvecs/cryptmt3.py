# SPDX-License-Identifier: GPL-2.0-only
"""The load-time vectors of CryptMT3."""

from model import cryptmt3
from testvecs import Table, Vector, sample

# (key length, message length). The booter gives 1248 bytes, and so does each turn of the ring.
SIZES = [(16, 5), (48, 64), (256, 1240), (32, 2530)]


def _vector(key_size: int, size: int) -> Vector:
    key = sample(f"cryptmt3 key {size}", key_size)
    iv = sample(f"cryptmt3 iv {size}", cryptmt3.IV_SIZE)
    ptext = sample(f"cryptmt3 ptext {size}", size)
    return {
        "key": key,
        "klen": key_size,
        "iv": iv,
        "iv_out": cryptmt3.keystream(key, iv, size + len(iv))[size:],
        "ptext": ptext,
        "ctext": cryptmt3.crypt(key, iv, ptext),
        "len": size,
    }


def tables() -> list[Table]:
    return [Table("cipher_testvec", "cryptmt3", [_vector(*sizes) for sizes in SIZES])]
