# SPDX-License-Identifier: GPL-2.0-only
"""Reads tests/vectors/, for the tests of the model and of the C."""

import hashlib
import json
from pathlib import Path

from testvecs import sample

PATH = Path(__file__).parent / "vectors/mystrium.json"
LISTS = json.loads(PATH.read_text())
SANSE = json.loads(PATH.with_name("sanse.json").read_text())["vectors"]


def named_input(name, length):
    fill = {"zeros": b"\x00", "ones": b"\xff"}.get(name)
    return fill * length if fill else sample(name, length)


def strings(vector):
    return [named_input(name, length) for name, length in vector["strings_are"]]


def cipher_inputs(vector):
    """Return the key, the tweak and the plaintext."""
    plaintext = named_input(vector["plaintext_is"], vector["length"])
    return bytes.fromhex(vector["key"]), bytes.fromhex(vector["tweak"]), plaintext


def sanse_inputs(vector):
    """Return the key, the nonce, the associated data and the plaintext."""
    plaintext = named_input(vector["plaintext_is"], vector["length"])
    return *(bytes.fromhex(vector[name]) for name in ("key", "iv", "aad")), plaintext


def is_ciphertext(vector, data):
    """The file gives long ciphertexts by their hash."""
    if "ciphertext" in vector:
        return data.hex() == vector["ciphertext"]
    return hashlib.sha256(data).hexdigest() == vector["ciphertext_sha256"]
