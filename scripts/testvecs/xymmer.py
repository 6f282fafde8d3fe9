# SPDX-License-Identifier: GPL-2.0-only
"""The load-time vectors of Xymmer as a hash and as a stream cipher."""

from model import xymmer
from testvecs import Table, Vector, sample

# (key length, message length)
HASH_SIZES = [(32, 0), (47, 31), (63, 200), (32, 4300)]  # the last is beyond the stored masks
STREAM_SIZES = [(32, 1), (63, 200), (32, 2100)]  # the last reaches the second stage


def _hash(key_size: int, size: int) -> Vector:
    key = sample(f"xymmer key {size}", key_size)
    plaintext = sample(f"xymmer plaintext {size}", size)
    digest = xymmer.digest(key, plaintext)
    return {"key": key, "ksize": key_size, "plaintext": plaintext, "psize": size, "digest": digest}


def _stream(key_size: int, size: int) -> Vector:
    key = sample(f"xymmer-stream key {size}", key_size)
    iv = sample(f"xymmer-stream iv {size}", xymmer.IV_SIZE)
    ptext = sample(f"xymmer-stream ptext {size}", size)
    output = xymmer.crypt(key, iv, ptext + bytes(xymmer.IV_SIZE))
    return {
        "key": key,
        "klen": key_size,
        "iv": iv,
        "iv_out": output[size:],
        "ptext": ptext,
        "ctext": output[:size],
        "len": size,
    }


def tables() -> list[Table]:
    return [
        Table("hash_testvec", "xymmer", [_hash(*sizes) for sizes in HASH_SIZES]),
        Table("cipher_testvec", "xymmer_stream", [_stream(*sizes) for sizes in STREAM_SIZES]),
    ]
