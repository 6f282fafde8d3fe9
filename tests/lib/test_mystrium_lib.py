# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium's C and assembly against the model.

mystrium.c runs every request in both directions, at once and in pieces, in
and out of place, against either guard page, and on each implementation.
"""

import random
from functools import cache

import pytest
import wrapping

import known_answers
from model import mystrium
from model.mystrium import KEY_SIZES, MIN_MESSAGE_SIZE, TWEAK_SIZES

IV_SIZE = 32
SECTOR_SIZES = [512, 1024, 2048, 4096]


def encrypted(key, tweak, plaintext):
    return key, tweak, plaintext, mystrium.encrypt(key, tweak, plaintext)


def at_random(length, tweak_size=None, key_size=None):
    rng = random.Random(f"{length} {tweak_size} {key_size}")
    key = rng.randbytes(key_size or rng.choice(KEY_SIZES))
    tweak = rng.randbytes(tweak_size or rng.choice([IV_SIZE, rng.choice(TWEAK_SIZES)]))
    return encrypted(key, tweak, rng.randbytes(length))


def known_vectors():
    for vector in known_answers.LISTS["vectors"]:
        request = encrypted(*known_answers.cipher_inputs(vector))
        assert known_answers.is_ciphertext(vector, request[-1])
        yield request


def every_length():
    # The stored masks end near 4096; this goes four pairs of blocks beyond.
    return map(at_random, range(MIN_MESSAGE_SIZE, 4096 + 4 * 64 + 1))


def every_key_size():
    for length in [MIN_MESSAGE_SIZE, *SECTOR_SIZES]:
        yield from (at_random(length, IV_SIZE, size) for size in KEY_SIZES)


def every_tweak_size():
    for length in [MIN_MESSAGE_SIZE, 223, *SECTOR_SIZES, 4200]:
        yield from (at_random(length, size) for size in TWEAK_SIZES)


def long_messages():
    # The wide branch is 64 bytes shorter, and its length gains a digit at 16384.
    lengths = [8191, 8192, 16384, 16446, 16447, 16448, 16449, 200_001]
    # The long masks end here.
    lengths += [65536, 65537, 65536 + 64, 65536 + 100, 65536 + 192]
    return (at_random(length, size) for length in lengths for size in (31, IV_SIZE))


def wrapping_sums():
    """Steer each input of a hash, and each result of adding a digest, to a pattern."""
    rng = random.Random("wrapping")
    for pattern in wrapping.PATTERNS:
        for length in (223, 512, 4096, 4500):
            key, tweak = rng.randbytes(32), rng.randbytes(IV_SIZE)
            branch = wrapping.words(pattern, 64)
            u = wrapping.masked_to(pattern, 64, key)
            lv = wrapping.masked_to(pattern, length - 64, key, first_block=2)
            for left in (lv[:64], branch):
                t = mystrium.add_digest(key, left, u, -1)
                yield encrypted(key, tweak, t + u + lv[64:])

            xz = wrapping.masked_to(pattern, length - 64, key)
            for right in (lv[:64], branch):
                ciphertext = xz[:64] + mystrium.add_digest(key, right, xz, +1) + xz[64:]
                yield key, tweak, mystrium.decrypt(key, tweak, ciphertext), ciphertext

            yield encrypted(wrapping.words(pattern, 32), tweak, wrapping.words(pattern, length))


@cache
def computed(requests):
    return list(requests())


@pytest.mark.parametrize(
    "requests",
    [known_vectors, every_length, every_key_size, every_tweak_size, long_messages, wrapping_sums],
)
def test_crypt(run, requests):
    run("mystrium crypt", computed(requests))


def test_a_signal_handler_may_encrypt(run):
    run("mystrium interrupted", [at_random(512, IV_SIZE)])


def test_bad_key_sizes(run):
    run("mystrium bad_key", [[size] for size in range(300) if size not in KEY_SIZES])


def test_bad_message_and_tweak_sizes(run):
    sizes = [(IV_SIZE, length) for length in range(MIN_MESSAGE_SIZE)]
    sizes += [(size, length) for size in (0, 64, 65, 256 + IV_SIZE) for length in (129, 512)]
    run("mystrium bad_message", [(bytes(32), bytes(size), bytes(length)) for size, length in sizes])
