# SPDX-License-Identifier: GPL-2.0-only
"""The model of CryptMT3 against what its authors' code computes."""

import hashlib

import pytest

import public_vectors
from model import cryptmt3


def test_public_vectors():
    vectors = public_vectors.load("cryptmt3")["vectors"]
    assert vectors
    for vector in vectors:
        key, iv, expected = (bytes.fromhex(vector[k]) for k in ("key", "iv", "keystream"))
        offset = vector["offset"]
        assert cryptmt3.crypt(key, iv, bytes(offset) + expected)[offset:] == bytes(len(expected))


def test_public_long_streams():
    vectors = public_vectors.load("cryptmt3")["long_streams"]
    assert vectors
    for vector in vectors:
        key, iv = bytes.fromhex(vector["key"]), bytes.fromhex(vector["iv"])
        stream = cryptmt3.keystream(key, iv, vector["length"])
        assert hashlib.sha256(stream).hexdigest() == vector["sha256"]


def test_keystream_does_not_depend_on_the_length():
    """In the authors' code it does, for lengths of 3 to 8 modulo 16."""
    key, iv = bytes(range(32)), bytes(16)
    stream = cryptmt3.keystream(key, iv, 32)
    for length in range(32):
        assert cryptmt3.crypt(key, iv, bytes(length)) == stream[:length]


@pytest.mark.parametrize("size", [0, 15, 24, 272])
def test_bad_sizes(size):
    for key, iv in [(bytes(size), bytes(16)), (bytes(16), bytes(size))]:
        with pytest.raises(ValueError, match="16 to 256 bytes"):
            cryptmt3.crypt(key, iv, b"")
