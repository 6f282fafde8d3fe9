# SPDX-License-Identifier: GPL-2.0-only
"""Gimli's C and assembly against the public vectors and the model.

gimli.c runs every request whole against either guard page and in random
pieces, on each implementation, and tries wrong tags on every decryption.
"""

from functools import cache
from random import Random

from model import gimli
from public_vectors import fields

# Up to four blocks, and around the end of one SIMD region and of two
LENGTHS = [*range(66), 4095, 4096, 4097, 4112, 8300]


@cache
def random_messages():
    rng = Random("gimli")
    requests = []
    for ad_length, length in zip(rng.sample(LENGTHS, len(LENGTHS)), LENGTHS, strict=True):
        sizes = gimli.KEY_SIZE, gimli.NONCE_SIZE, ad_length, length
        inputs = [rng.randbytes(size) for size in sizes]
        sealed = gimli.encrypt(*inputs)
        requests.append([*inputs, sealed[:length], sealed[length:]])
    return requests


@cache
def random_hashes():
    rng = Random("gimli-256")
    requests = []
    for output_length, length in zip(rng.sample(LENGTHS, len(LENGTHS)), LENGTHS, strict=True):
        message = rng.randbytes(length)
        requests.append([0, message, gimli.xof(message, output_length)])
        if output_length:
            requests.append([output_length, message, gimli.digest_l(message, output_length)])
    return requests


def test_public_permutation(run):
    run("gimli permutation", fields("gimli-hash", "permutation", "input", "output"))


def test_public_hashes(run):
    plain, xof, parameterised = (
        fields("gimli-hash", name, "message", "digest")
        for name in ("vectors", "xof", "length_parameterised")
    )
    run("gimli hash", [[0, *vector] for vector in plain + xof])
    run("gimli hash", [[len(digest), message, digest] for message, digest in parameterised])


def test_public_messages(run):
    names = "key", "nonce", "ad", "plaintext", "ciphertext", "tag"
    run("gimli aead", fields("gimli-aead", "vectors", *names))


def test_hashes_of_every_length(run):
    run("gimli hash", random_hashes())


def test_messages_of_every_length(run):
    run("gimli aead", random_messages())
