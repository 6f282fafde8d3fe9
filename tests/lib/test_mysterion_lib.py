# SPDX-License-Identifier: GPL-2.0-only
"""Mysterion against its public vectors and the model, singly and in batches."""

from functools import cache
from random import Random

import public_vectors
from model import mysterion

WIDE_BATCH = 32
REGION = 256


def public(name):
    for vector in public_vectors.load("mysterion")[name]:
        fields = (bytes.fromhex(vector[field]) for field in ("key", "plaintext", "ciphertext"))
        yield *fields, vector.get("iterations", 1)


@cache
def long_message():
    rng = Random("mysterion")
    key = rng.randbytes(mysterion.KEY_SIZE)
    plaintext = rng.randbytes((2 * REGION + WIDE_BATCH) * mysterion.BLOCK_SIZE)
    return key, plaintext, mysterion.encrypt(key, plaintext)


def first_blocks(count):
    key, *texts = long_message()
    return [key, *(text[: count * mysterion.BLOCK_SIZE] for text in texts)]


def test_public_blocks(run):
    run("mysterion block", [*public("vectors"), *public("iterated")])


def test_public_blocks_in_batches(run):
    requests = [[key, p * WIDE_BATCH, c * WIDE_BATCH] for key, p, c, _ in public("vectors")]
    run("mysterion whole_batches", requests)


def test_every_count(run):
    counts = [*range(3 * WIDE_BATCH + 1), *(REGION + extra for extra in (-1, 0, 1, 5, 20))]
    run("mysterion ecb", [first_blocks(count) for count in counts])


def test_several_regions(run):
    run("mysterion whole_batches", [long_message()])


def test_bad_keys(run):
    run("mysterion refused", [[bytes(size)] for size in (0, 15, 17, 32)])
