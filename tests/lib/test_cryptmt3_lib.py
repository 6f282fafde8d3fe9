# SPDX-License-Identifier: GPL-2.0-only
"""CryptMT3 against its public vectors and the model, in random pieces on each implementation."""

import hashlib
from functools import cache
from itertools import product
from random import Random

import pytest

import public_vectors
from model import cryptmt3

TURN_SIZE = 1248  # from the booter, and then from each turn of the generator's ring


def public_keystreams(_rng):
    for vector in public_vectors.load("cryptmt3")["vectors"]:
        key, iv, stream = (bytes.fromhex(vector[k]) for k in ("key", "iv", "keystream"))
        yield key, iv, vector["offset"], bytes(len(stream)), stream


def public_long_streams(_rng):
    for vector in public_vectors.load("cryptmt3")["long_streams"]:
        key, iv = bytes.fromhex(vector["key"]), bytes.fromhex(vector["iv"])
        stream = cryptmt3.keystream(key, iv, vector["length"])
        assert hashlib.sha256(stream).hexdigest() == vector["sha256"]
        yield key, iv, 0, bytes(len(stream)), stream


def every_key_and_iv_size(rng):
    for key_size, iv_size in product(cryptmt3.SIZES, repeat=2):
        key, iv, data = map(rng.randbytes, (key_size, iv_size, TURN_SIZE + rng.randrange(200)))
        yield key, iv, 0, data, cryptmt3.crypt(key, iv, data)


def every_place_to_resume(rng):
    """Stop at each byte around the ends of the turns, and within every row between them."""
    key, iv, data = map(rng.randbytes, (32, 16, 4 * TURN_SIZE))
    output = cryptmt3.crypt(key, iv, data)
    ends = [turn * TURN_SIZE + distance for turn in (1, 2) for distance in range(-17, 18)]
    for start in [*range(33), *ends, *range(33, 3 * TURN_SIZE, 15)]:
        end = start + rng.randrange(1, 200)
        yield key, iv, start, data[start:end], output[start:end]


@cache
def computed(requests):
    return list(requests(Random(requests.__name__)))


@pytest.mark.parametrize(
    "requests",
    [public_keystreams, public_long_streams, every_key_and_iv_size, every_place_to_resume],
)
def test_crypt(run, requests):
    run("cryptmt3 crypt", computed(requests))


def test_bad_key_and_iv_sizes(run):
    run("cryptmt3 refused", [[bytes(size)] for size in range(300) if size not in cryptmt3.SIZES])
