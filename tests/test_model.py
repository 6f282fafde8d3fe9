# SPDX-License-Identifier: GPL-2.0-only
"""The Python model against the known answers, and the header made from it."""

from itertools import islice

import pytest

import gen_vectors
import known_answers
import public_vectors
from known_answers import LISTS
from model import mystrium


def words(text):
    return [int(word, 16) for word in text.split()]


def test_every_list_has_a_test():
    assert set(LISTS) == {"source", "g512", "encode", "masks", "xymmer", "vectors"}
    assert all(LISTS.values())


def test_g512():
    for vector in LISTS["g512"]:
        assert mystrium.g512(words(vector["input"]), vector["rounds"]) == words(vector["output"])


def test_encode():
    for vector in LISTS["encode"]:
        string = b"\xa5" * vector["length"]
        assert mystrium.encode(string) == string + bytes.fromhex(vector["suffix"])


def test_masks():
    for vector in LISTS["masks"]:
        masks = islice(mystrium.masks(bytes.fromhex(vector["key"])), 6)
        assert list(masks) == [words(mask) for mask in vector["first_six"]]


def test_multimix_and_xymmer():
    for vector in LISTS["xymmer"]:
        key, strings = bytes.fromhex(vector["key"]), known_answers.strings(vector)
        output = bytes.fromhex(vector["output"])
        assert mystrium.multimix(key, strings) == bytes.fromhex(vector["multimix"])
        assert mystrium.xymmer(key, strings, len(output), vector["offset"]) == output


def test_mystrium():
    for vector in LISTS["vectors"]:
        key, tweak, plaintext = known_answers.cipher_inputs(vector)
        ciphertext = mystrium.encrypt(key, tweak, plaintext)
        assert known_answers.is_ciphertext(vector, ciphertext)
        assert mystrium.decrypt(key, tweak, ciphertext) == plaintext


@pytest.mark.parametrize("crypt", [mystrium.encrypt, mystrium.decrypt])
@pytest.mark.parametrize(
    ("sizes", "culprit"),
    [
        ((31, 32, 129), "key"),
        ((64, 32, 129), "key"),
        ((32, 0, 129), "tweak"),
        ((32, 64, 129), "tweak"),
        ((32, 32, 128), "message"),
    ],
)
def test_bad_lengths(crypt, sizes, culprit):
    with pytest.raises(ValueError, match=culprit):
        crypt(*map(bytes, sizes))


def test_vectors_equal_the_shared_copy():
    assert public_vectors.load("mystrium") == LISTS


def test_header_is_current():
    is_current = gen_vectors.HEADER.read_text() == gen_vectors.render()
    assert is_current, "testmgr_vectors.h is stale: run scripts/gen_vectors.py"
