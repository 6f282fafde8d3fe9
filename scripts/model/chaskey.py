# SPDX-License-Identifier: GPL-2.0-only
"""The Chaskey MAC, on 128-bit little-endian integers."""

import struct

SIZE = 16
WORD = 2**32 - 1
ROUNDS = {"chaskey": 8, "chaskey12": 12, "chaskey16": 16}


def _rol(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & WORD


def permute(state: int, rounds: int) -> int:
    """Apply the permutation of the paper's Figure 3."""
    a, b, c, d = struct.unpack("<4I", state.to_bytes(SIZE, "little"))
    for _ in range(rounds):
        a, c = a + b & WORD, c + d & WORD
        a, b, d = _rol(a, 16), _rol(b, 5) ^ a, _rol(d, 8) ^ c
        a, c = a + d & WORD, c + b & WORD
        b, c, d = _rol(b, 7) ^ c, _rol(c, 16), _rol(d, 13) ^ a
    return int.from_bytes(struct.pack("<4I", a, b, c, d), "little")


def _double(x: int) -> int:
    return x << 1 ^ (x >> 127) * (2**128 + 0x87)


def mac(key: bytes, message: bytes, rounds: int) -> bytes:
    """Return the whole 16-byte tag."""
    if len(key) != SIZE:
        raise ValueError(f"a key has 16 bytes, not {len(key)}")
    state = int.from_bytes(key, "little")
    subkey = _double(state)
    if not message or len(message) % SIZE:
        message += b"\x01"
        subkey = _double(subkey)
    *blocks, last = (
        int.from_bytes(message[i : i + SIZE], "little") for i in range(0, len(message), SIZE)
    )
    for block in blocks:
        state = permute(state ^ block, rounds)
    return (permute(state ^ last ^ subkey, rounds) ^ subkey).to_bytes(SIZE, "little")
