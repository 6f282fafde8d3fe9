# SPDX-License-Identifier: GPL-2.0-only
"""Xymmer-SANSE, which the kernel calls sanse(xymmer)."""

from model.mystrium import xymmer

NONCE_SIZE = TAG_SIZE = 16


def _tag(key: bytes, header: bytes, plaintext: bytes) -> bytes:
    return xymmer(key, [header, plaintext + b"\x02"] if plaintext else [header], TAG_SIZE)


def _xor(key: bytes, header: bytes, tag: bytes, text: bytes) -> bytes:
    keystream = xymmer(key, [header, tag + b"\x03"], len(text))
    return bytes(a ^ b for a, b in zip(text, keystream, strict=True))


def _header(nonce: bytes, ad: bytes) -> bytes:
    if len(nonce) != NONCE_SIZE:
        raise ValueError(f"the nonce must have {NONCE_SIZE} bytes")
    return nonce + ad + b"\x00"


def encrypt(key: bytes, nonce: bytes, ad: bytes, plaintext: bytes) -> bytes:
    """Return the ciphertext and then the tag."""
    header = _header(nonce, ad)
    tag = _tag(key, header, plaintext)
    return _xor(key, header, tag, plaintext) + tag


def decrypt(key: bytes, nonce: bytes, ad: bytes, sealed: bytes) -> bytes:
    header, tag = _header(nonce, ad), sealed[-TAG_SIZE:]
    plaintext = _xor(key, header, tag, sealed[:-TAG_SIZE])
    if _tag(key, header, plaintext) != tag:
        raise ValueError("the message is not authentic")
    return plaintext
