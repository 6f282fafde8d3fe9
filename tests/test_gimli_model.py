# SPDX-License-Identifier: GPL-2.0-only
"""The model of Gimli against the public vectors."""

import pytest

from model import gimli
from public_vectors import fields


def test_permutation():
    for before, after in fields("gimli-hash", "permutation", "input", "output"):
        assert gimli.permute(before) == after


def test_hash():
    for message, digest in fields("gimli-hash", "vectors", "message", "digest"):
        assert gimli.digest(message) == digest


@pytest.mark.parametrize(
    ("name", "function"), [("xof", gimli.xof), ("length_parameterised", gimli.digest_l)]
)
def test_other_lengths(name, function):
    for message, digest in fields("gimli-hash", name, "message", "digest"):
        assert function(message, len(digest)) == digest


def test_cipher():
    names = "key", "nonce", "ad", "plaintext", "ciphertext", "tag"
    for *inputs, plaintext, ciphertext, tag in fields("gimli-aead", "vectors", *names):
        assert gimli.encrypt(*inputs, plaintext) == ciphertext + tag
        assert gimli.decrypt(*inputs, ciphertext + tag) == plaintext


def test_altered_and_short_messages():
    inputs = bytes(gimli.KEY_SIZE), bytes(gimli.NONCE_SIZE), b"header"
    sealed = gimli.encrypt(*inputs, b"message")
    for i, byte in enumerate(sealed):
        for forged in (sealed[:i], sealed[:i] + bytes([byte ^ 1]) + sealed[i + 1 :]):
            with pytest.raises(ValueError, match="not authentic"):
                gimli.decrypt(*inputs, forged)
