# SPDX-License-Identifier: GPL-2.0-only
"""Gimli-Cipher and Gimli-Hash, as submitted to NIST (gimli24v1)."""

import struct

KEY_SIZE = 32
NONCE_SIZE = 16
TAG_SIZE = 16
DIGEST_SIZE = 32
RATE = 16

STATE = struct.Struct("<12I")
WORD = 0xFFFFFFFF


def permute(state: bytes) -> bytes:
    s = list(STATE.unpack(state))
    for r in range(24, 0, -1):
        for j in range(4):
            x = (s[j] << 24 | s[j] >> 8) & WORD
            y = (s[4 + j] << 9 | s[4 + j] >> 23) & WORD
            z = s[8 + j]
            s[8 + j] = (x ^ z << 1 ^ (y & z) << 2) & WORD
            s[4 + j] = (y ^ x ^ (x | z) << 1) & WORD
            s[j] = (z ^ y ^ (x & y) << 3) & WORD
        if r % 4 == 0:
            s[:4] = s[1] ^ 0x9E377900 ^ r, s[0], s[3], s[2]
        elif r % 4 == 2:
            s[:4] = s[2], s[3], s[0], s[1]
    return STATE.pack(*s)


def _duplex(state: bytes, data: bytes, decrypting: bool = False) -> tuple[bytes, bytes]:
    """Take in a whole string. Return the new state, and the string XORed with the rate."""
    output = bytearray()
    for start in range(0, len(data) + 1, RATE):
        block = data[start : start + RATE]
        mixed = bytes(a ^ b for a, b in zip(block, state, strict=False))
        output += mixed
        s = bytearray(state)
        s[: len(block)] = block if decrypting else mixed
        if len(block) < RATE:
            s[len(block)] ^= 1
            s[-1] ^= 1
        state = permute(bytes(s))
    return state, bytes(output)


def _sponge(first_word: int, message: bytes, length: int) -> bytes:
    state, _ = _duplex(STATE.pack(first_word, *[0] * 11), message)
    output = state[:RATE]
    while len(output) < length:
        state = permute(state)
        output += state[:RATE]
    return output[:length]


def xof(message: bytes, length: int) -> bytes:
    return _sponge(0, message, length)


def digest(message: bytes) -> bytes:
    """Return Gimli-Hash, which the kernel calls gimli-256."""
    return xof(message, DIGEST_SIZE)


def digest_l(message: bytes, length: int) -> bytes:
    """Return Gimli-Hash_l, whose outputs of different lengths are unrelated."""
    if not 0 < length <= WORD:
        raise ValueError("the length must be from 1 to 2**32 - 1 bytes")
    return _sponge(length, message, length)


def _start(key: bytes, nonce: bytes, ad: bytes) -> bytes:
    if len(key) != KEY_SIZE or len(nonce) != NONCE_SIZE:
        raise ValueError(f"the key must have {KEY_SIZE} bytes and the nonce {NONCE_SIZE}")
    return _duplex(permute(nonce + key), ad)[0]


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> bytes:
    """Return the ciphertext and then the tag."""
    state, ciphertext = _duplex(_start(key, nonce, ad), plaintext)
    return ciphertext + state[:TAG_SIZE]


def decrypt(key: bytes, nonce: bytes, ad: bytes, sealed: bytes) -> bytes:
    """Undo encrypt(), or raise ValueError."""
    state, plaintext = _duplex(_start(key, nonce, ad), sealed[:-TAG_SIZE], decrypting=True)
    if state[:TAG_SIZE] != sealed[-TAG_SIZE:]:
        raise ValueError("the message is not authentic")
    return plaintext
