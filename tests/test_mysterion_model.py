# SPDX-License-Identifier: GPL-2.0-only
"""The Python model of Mysterion against the public vectors."""

import pytest

import public_vectors
from model import mysterion


@pytest.mark.parametrize("name", ["vectors", "iterated"])
def test_public_vectors(name):
    vectors = public_vectors.load("mysterion")[name]
    assert vectors
    for vector in vectors:
        key, plaintext, ciphertext = (
            bytes.fromhex(vector[field]) for field in ("key", "plaintext", "ciphertext")
        )
        forwards, backwards = plaintext, ciphertext
        for _ in range(vector.get("iterations", 1)):
            forwards = mysterion.encrypt(key, forwards)
            backwards = mysterion.decrypt(key, backwards)
        assert (forwards, backwards) == (ciphertext, plaintext), vector


@pytest.mark.parametrize(("key_size", "size"), [(15, 16), (17, 16), (16, 15), (16, 17)])
def test_bad_sizes(key_size, size):
    with pytest.raises(ValueError, match="must"):
        mysterion.encrypt(bytes(key_size), bytes(size))
