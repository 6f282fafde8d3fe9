# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium and its parts, in the symbols of Documentation/format.md.

A reference for tests: it is slow and does not run in constant time.
"""

import struct
from collections.abc import Iterator, Sequence

KEY_SIZES = range(32, 64)
TWEAK_SIZES = range(1, 64)
MIN_MESSAGE_SIZE = 129

WORD = 2**32 - 1
DIGEST_WORD = 2**64 - 1

BLOCK = struct.Struct(">8I")
STATE = struct.Struct(">16I")
DIGEST = struct.Struct(">8Q")

Words = Sequence[int]


def g512(q: Words, rounds: int, width: int = 32) -> Words:
    """Apply the permutation G512[rounds] to sixteen words. Only analysis takes narrower ones."""
    size = 2**width
    for _ in range(rounds):
        x = []
        for i in range(4):
            high, low = divmod(q[i] * q[4 + i], size)
            x += [high + q[8 + 2 * i], low + q[9 + 2 * i]]
        z = [(x[i] + x[j] + x[j + 1]) % size for i, j in enumerate((4, 4, 6, 6, 0, 0, 2, 2))]
        q = [*z, *q[:8]]
    return q


def encode(string: bytes) -> bytes:
    """Append the length in base 128, then zeros up to a whole block."""
    digits = [len(string) % 128]
    rest = len(string) // 128
    while rest:
        digits[0] |= 0x80
        digits.insert(0, rest % 128)
        rest //= 128
    encoded = string + bytes(digits)
    return encoded + bytes(-len(encoded) % BLOCK.size)


def masks(key: bytes) -> Iterator[Words]:
    """Yield the key's endless sequence of eight-word masks."""
    if len(key) not in KEY_SIZES:
        raise ValueError(f"a key has 32 to 63 bytes, not {len(key)}")
    s = g512(STATE.unpack(encode(key)), 6)
    while True:
        yield s[:8]
        yield s[8:]
        s = g512(s, 4)


def f128(block: Words) -> Words:
    """Return the eight 64-bit products of one masked block."""
    x0, x1, x2, x3, y0, y1, y2, y3 = block
    return (
        x0 * y0,
        x1 * y1,
        x2 * y2,
        x3 * y3,
        (x0 + x1 + x2 & WORD) * (y1 + y2 + y3 & WORD),
        (x1 + x2 + x3 & WORD) * (y2 + y3 + y0 & WORD),
        (x2 + x3 + x0 & WORD) * (y3 + y0 + y1 & WORD),
        (x3 + x0 + x1 & WORD) * (y0 + y1 + y2 & WORD),
    )


def multimix(key: bytes, strings: Sequence[bytes]) -> bytes:
    """Hash one or more strings to 64 bytes."""
    if not strings:
        raise ValueError("Multimix takes at least one string")
    blocks = BLOCK.iter_unpack(b"".join(map(encode, strings)))
    terms = [
        f128([m + k & WORD for m, k in zip(block, mask, strict=True)])
        for block, mask in zip(blocks, masks(key), strict=False)
    ]
    return DIGEST.pack(*(sum(column) & DIGEST_WORD for column in zip(*terms, strict=True)))


def ff(q: Words, j: int) -> Words:
    """Add Enc(j), and apply G512[6] with feed-forward."""
    enc = [251 * (j + 1)] * 4 + [2**j] * 4 + [0] * 8
    t = [a + b & WORD for a, b in zip(q, enc, strict=True)]
    return [a ^ b for a, b in zip(t, g512(t, 6), strict=True)]


def xymmer(key: bytes, strings: Sequence[bytes], length: int, offset: int = 0) -> bytes:
    """Return length bytes of Xymmer(strings), from byte offset on."""
    q: Words = STATE.unpack(multimix(key, strings))
    output = bytearray()
    while len(output) < offset + length:
        j = len(output) // STATE.size % 32
        if j == 0:
            q = ff(q, 32)
        output += STATE.pack(*ff(q, j))
    return bytes(output[offset : offset + length])


def add_digest(key: bytes, data: bytes, string: bytes, sign: int) -> bytes:
    """Return data + sign * Multimix(string)."""
    pairs = zip(DIGEST.unpack(data), DIGEST.unpack(multimix(key, [string])), strict=True)
    return DIGEST.pack(*(a + sign * b & DIGEST_WORD for a, b in pairs))


def _xor_stream(key: bytes, data: bytes, tweak: bytes, string: bytes) -> bytes:
    """Return data xor Xymmer(tweak; string)."""
    stream = xymmer(key, [tweak, string], len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _split(tweak: bytes, message: bytes) -> tuple[bytes, bytes, bytes]:
    if len(tweak) not in TWEAK_SIZES:
        raise ValueError(f"a tweak has 1 to 63 bytes, not {len(tweak)}")
    if len(message) < MIN_MESSAGE_SIZE:
        raise ValueError(f"a message has at least 129 bytes, not {len(message)}")
    return message[:64], message[64:128], message[128:]


def encrypt(key: bytes, tweak: bytes, plaintext: bytes) -> bytes:
    """Encrypt one wide block."""
    t, u, v = _split(tweak, plaintext)
    lv = add_digest(key, t, u, +1) + v
    r = _xor_stream(key, u, tweak, lv)
    xz = _xor_stream(key, lv, tweak, r)
    y = add_digest(key, r, xz, +1)
    return xz[:64] + y + xz[64:]


def decrypt(key: bytes, tweak: bytes, ciphertext: bytes) -> bytes:
    """Decrypt one wide block."""
    x, y, z = _split(tweak, ciphertext)
    r = add_digest(key, y, x + z, -1)
    lv = _xor_stream(key, x + z, tweak, r)
    u = _xor_stream(key, r, tweak, lv)
    t = add_digest(key, lv[:64], u, -1)
    return t + u + lv[64:]
