# SPDX-License-Identifier: GPL-2.0-only
"""The hash and the stream cipher that are made of the deck function Xymmer."""

from model.mystrium import xymmer

DIGEST_SIZE = 32
IV_SIZE = 32


def digest(key: bytes, message: bytes) -> bytes:
    """Return the keyed hash that the kernel calls xymmer."""
    return xymmer(key, [message], DIGEST_SIZE)


def crypt(key: bytes, iv: bytes, data: bytes) -> bytes:
    """Encrypt or decrypt with what the kernel calls xymmer-stream."""
    return bytes(a ^ b for a, b in zip(data, xymmer(key, [iv, b""], len(data)), strict=True))
