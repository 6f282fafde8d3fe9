# SPDX-License-Identifier: GPL-2.0-only
"""The model of Xymmer-SANSE against the known answers."""

import pytest

from known_answers import SANSE, is_ciphertext, sanse_inputs
from model import sanse


@pytest.mark.parametrize("vector", SANSE, ids=lambda vector: str(vector["length"]))
def test_known_answer(vector):
    *header, plaintext = sanse_inputs(vector)
    sealed = sanse.encrypt(*header, plaintext)
    assert is_ciphertext(vector, sealed[:-16]) and sealed[-16:].hex() == vector["tag"]
    assert sanse.decrypt(*header, sealed) == plaintext


def test_the_checks_of_the_format():
    header = bytes(range(32)), bytes(16), b""
    assert sanse.encrypt(*header, b"").hex() == "c3ddd8fcbde72534586787749d0fd414"
    sealed = sanse.encrypt(*header, bytes(4096))
    assert sealed[:16].hex() == "a59de121b0b6d523be6e1244444979aa"
    assert sealed[-16:].hex() == "9008182510ae65a0b79db94ef53c621f"


def test_altered_and_short_messages():
    header = bytes(32), bytes(16), b"header"
    sealed = sanse.encrypt(*header, b"message")
    for i, byte in enumerate(sealed):
        for forged in (sealed[:i], sealed[:i] + bytes([byte ^ 1]) + sealed[i + 1 :]):
            with pytest.raises(ValueError, match="not authentic"):
                sanse.decrypt(*header, forged)
