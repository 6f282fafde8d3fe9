# SPDX-License-Identifier: GPL-2.0-only
"""The Python model of Chaskey against the public vectors."""

import sys

import public_vectors
from common.host import TOP, output
from model import chaskey


def test_tags():
    vectors = public_vectors.load("chaskey")["vectors"]
    assert {vector["rounds"] for vector in vectors} == set(chaskey.ROUNDS.values())
    for vector in vectors:
        key, message, tag = (bytes.fromhex(vector[name]) for name in ("key", "message", "tag"))
        assert tag and chaskey.mac(key, message, vector["rounds"]).startswith(tag), vector


def test_block_cipher():
    vectors = public_vectors.load("chaskey")["block_cipher"]
    assert vectors
    for vector in vectors:
        key, plaintext, ciphertext = (
            int.from_bytes(bytes.fromhex(vector[name]), "little")
            for name in ("key", "plaintext", "ciphertext")
        )
        assert chaskey.permute(plaintext ^ key, vector["rounds"]) ^ key == ciphertext


def test_a_plain_clone_is_told_what_it_skipped(tmp_path):
    command = sys.executable, "-m", "pytest", __file__, "-k", "not plain_clone"
    printed = output(*command, cwd=TOP, PUBLIC_VECTORS=str(tmp_path), CI="")
    assert "chaskey.json: from Nicky Mouha" in printed.partition("not checked against")[2]
