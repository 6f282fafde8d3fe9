# SPDX-License-Identifier: GPL-2.0-only
"""Chaskey against its public vectors and the model, whole and in random pieces."""

from functools import cache
from random import Random

import public_vectors
from model import chaskey


def public(name, *fields):
    vectors = public_vectors.load("chaskey")[name]
    return [[v["rounds"], *(bytes.fromhex(v[field]) for field in fields)] for v in vectors]


@cache
def random_requests():
    rng = Random("chaskey")
    requests = []
    for rounds in chaskey.ROUNDS.values():
        for length in [*range(130), 4095, 4096, 4097]:
            key, message = rng.randbytes(chaskey.SIZE), rng.randbytes(length)
            requests.append([rounds, key, message, chaskey.mac(key, message, rounds)])
    return requests


def test_public_tags(run):
    run("chaskey mac", public("vectors", "key", "message", "tag"))


def test_public_block_cipher(run):
    run("chaskey block_cipher", public("block_cipher", "key", "plaintext", "ciphertext"))


def test_every_length(run):
    run("chaskey mac", random_requests())


def test_bad_keys_and_rounds(run):
    bad_keys = [[8, bytes(size)] for size in (0, 15, 17, 32)]
    run("chaskey refused", bad_keys + [[rounds, bytes(16)] for rounds in (0, 4, 10, 20)])
