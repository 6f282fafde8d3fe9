# SPDX-License-Identifier: GPL-2.0-only
"""What each of the harness's subjects must give before it is measured."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from common.host import Failure
from model import chaskey, cryptmt3, gimli, mysterion, mystrium, sanse, xymmer

from . import linux

KEY, IV, DATA = (
    hashlib.shake_128(seed).digest(n) for seed, n in ((b"key", 32), (b"iv", 32), (b"data", 65536))
)
SECTOR = DATA[:4096]

# For each algorithm, what it makes of a message.
# These have the names of the drivers, without the last part.
HASHES: dict[str, Callable[[bytes], bytes]] = {
    "xymmer": lambda message: xymmer.digest(KEY, message),
    "gimli-256": gimli.digest,
    "chaskey": lambda message: chaskey.mac(KEY[:16], message, 8),
    "chaskey12": lambda message: chaskey.mac(KEY[:16], message, 12),
    "chaskey16": lambda message: chaskey.mac(KEY[:16], message, 16),
}
CIPHERS: dict[str, Callable[[bytes], bytes]] = {
    "mystrium": lambda message: mystrium.encrypt(KEY, IV, message),
    "xymmer-stream": lambda message: xymmer.crypt(KEY, IV, message),
    "sanse": lambda message: sanse.encrypt(KEY, IV[:16], IV[:24], message),
    "gimli": lambda message: gimli.encrypt(KEY, IV[:16], b"", message),
    "cryptmt3": lambda message: cryptmt3.crypt(KEY, IV[:16], message),
    "mysterion": lambda message: mysterion.encrypt(KEY[:16], message),
    "ecb-mysterion": lambda message: mysterion.encrypt(KEY[:16], message),
}


class Answer(NamedTuple):
    operation: str
    size: int
    given: bytes  # the key, the IV, the message and any tag
    wanted: bytes  # the message and any tag, or the digest


def both_ways(vectors: Iterable[linux.Vector]) -> list[Answer]:
    return [
        Answer(operation, len(ptext), key + iv + given, wanted)
        for key, iv, ptext, ctext in vectors
        for operation, given, wanted in (("encrypt", ptext, ctext), ("decrypt", ctext, ptext))
    ]


@cache
def known_answers(algorithm: str) -> list[Answer]:
    if algorithm == "adiantum":
        return both_ways(linux.vectors())
    if algorithm in HASHES:
        return [Answer("hash", len(SECTOR), KEY + IV + SECTOR, HASHES[algorithm](SECTOR))]
    if algorithm in CIPHERS:
        messages = [DATA[:512], SECTOR, DATA] if algorithm == "mystrium" else [SECTOR]
        return both_ways(linux.Vector(KEY, IV, m, CIPHERS[algorithm](m)) for m in messages)
    raise Failure(f"there is no model to check {algorithm} against")
