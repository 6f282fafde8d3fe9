# SPDX-License-Identifier: GPL-2.0-only
"""G512, Multimix and Xymmer's deck interface against the model.

xymmer.c feeds every string and takes all output in random pieces, on each
implementation, and checks that an unfinished string gives no output.
"""

import random
from functools import cache

import pytest
import wrapping

import known_answers
from known_answers import LISTS
from model import mystrium, xymmer

STAGE_SIZE = 2048
KEY = bytes(range(32))


def without_output(strings):
    return [value for string in strings for value in (string, b"", 0, b"", b"")]


def deck(rng, key, steps):
    """A request for steps of (string, offset, length): take output, then go on."""
    request, strings = [key], []
    for string, offset, length in steps:
        strings.append(string)
        data = rng.randbytes(length)
        stream = mystrium.xymmer(key, strings, length, offset)
        output = bytes(a ^ b for a, b in zip(data, stream, strict=True))
        request += [string, mystrium.multimix(key, strings), offset, data, output]
    return request


def known_vectors(_rng):
    for vector in LISTS["xymmer"]:
        *earlier, last = known_answers.strings(vector)
        key, digest, output = (bytes.fromhex(vector[k]) for k in ("key", "multimix", "output"))
        step = [last, digest, vector["offset"], bytes(len(output)), output]
        yield [key, *without_output(earlier), *step]


def string_lengths(rng):
    """Around the blocks, the end of the stored masks and each new digit of the length."""
    for length in [*range(200), *range(4020, 4170), 16383, 16384, 2**21]:
        key = rng.randbytes(rng.choice(mystrium.KEY_SIZES))
        yield deck(rng, key, [(rng.randbytes(length), 0, 64)])


def many_strings(rng):
    for _ in range(12):
        lengths = [rng.choice([0, 31, 32, 63, 64, rng.randrange(1500)]) for _ in range(30)]
        steps = [(rng.randbytes(n), rng.randrange(100), rng.randrange(200)) for n in lengths]
        yield deck(rng, rng.randbytes(32), steps)
    # Empty strings alone outrun the stored masks.
    yield deck(rng, KEY, [(b"", 0, 16)] * 140)


def offsets(rng):
    starts = [*range(0, 2 * STAGE_SIZE + 1, 64), *range(STAGE_SIZE - 65, STAGE_SIZE + 66), 100_001]
    for offset in starts:
        for length in (1, rng.randrange(2, 64), rng.randrange(64, 3 * STAGE_SIZE)):
            yield deck(rng, KEY, [(rng.randbytes(5), offset, length)])


def long_output(rng):
    return (deck(rng, KEY, [(b"", offset, 70_000)]) for offset in (0, 1, 64, STAGE_SIZE - 1))


def wrapping_sums(rng):
    for pattern in wrapping.PATTERNS:
        yield deck(rng, KEY, [(wrapping.masked_to(pattern, 5000, KEY), 0, 64)])


@cache
def computed(requests):
    return list(requests(random.Random(requests.__name__)))


@pytest.mark.parametrize(
    "requests", [known_vectors, string_lengths, many_strings, offsets, long_output, wrapping_sums]
)
def test_deck(run, requests):
    run("xymmer deck", computed(requests))


def hashes_and_ciphertexts(rng):
    for length in [*range(66), 2048, 4095, 4096, 4200]:
        key, iv, message = (rng.randbytes(n) for n in (32 + length % 32, xymmer.IV_SIZE, length))
        yield [key, message, xymmer.digest(key, message), iv, xymmer.crypt(key, iv, message)]


def test_as_a_hash_and_a_stream_cipher(run):
    run("xymmer hash_and_cipher", computed(hashes_and_ciphertexts))


def test_states_that_wrap_with_enc(run):
    """No input leads to a chosen state, so these streams start from one directly."""
    requests = []
    for pattern in wrapping.PATTERNS:
        state = wrapping.words(pattern, 64)
        q = mystrium.STATE.unpack(state)
        blocks = [mystrium.ff(stage, j) for stage in (q, mystrium.ff(q, 32)) for j in range(32)]
        output = b"".join(mystrium.STATE.pack(*block) for block in blocks)
        requests.append((KEY, state, bytes(len(output)), output))
    run("xymmer stage", requests)


def test_g512(run):
    requests = [
        (vector["rounds"], bytes.fromhex(vector["input"]), bytes.fromhex(vector["output"]))
        for vector in LISTS["g512"]
        if vector["rounds"] % 2 == 0  # the C does two rounds at a time
    ]
    run("xymmer g512", requests)
