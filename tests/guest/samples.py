# SPDX-License-Identifier: GPL-2.0-only
"""The data that the guest tests share."""

from random import Random

KEY = Random("key").randbytes(32)
IV = Random("iv").randbytes(32)


def message(length):
    """Return the first length bytes of one fixed random string."""
    return Random("message").randbytes(length + -length % 4)[:length]


def xor(left, right):
    return bytes(a ^ b for a, b in zip(left, right, strict=True))
