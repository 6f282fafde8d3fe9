# SPDX-License-Identifier: GPL-2.0-only
"""Each driver on every public vector that the kernel's interface can express."""

import known_answers
import public_vectors
from guest.afalg import Case, Request, assert_cases
from guest.algorithms import BY_NAME, GIMLI, MYSTERION, MYSTERION_ECB, REFUSED_SIZE
from guest.machines import EACH_ARCH, LOADABLE, on
from model import chaskey

everywhere = on(LOADABLE, quick=EACH_ARCH)


def vectors(file, *fields, group="vectors"):
    """Return these fields of each vector, with bytes for hexadecimal."""
    rows = ([vector[field] for field in fields] for vector in public_vectors.load(file)[group])
    return [[bytes.fromhex(x) if isinstance(x, str) else x for x in row] for row in rows]


def on_each_driver(guest, algorithm, data, output, **fields):
    return [
        case
        for driver in algorithm.drivers(guest)
        for case in algorithm.both_ways(
            Case(algorithm.request(driver, data, len(output), **fields), output)
        )
    ]


@everywhere
async def test_xymmer(guest):
    """The hash is the start of the output for one string. No vector has the stream's strings."""
    cases = []
    for vector in known_answers.LISTS["xymmer"]:
        first, *others = known_answers.strings(vector)
        if not others and not vector["offset"]:
            key, output = bytes.fromhex(vector["key"]), bytes.fromhex(vector["output"])
            cases += on_each_driver(guest, BY_NAME["xymmer"], first, output[:32], key=key)
    await assert_cases(guest, cases)


@everywhere
async def test_chaskey(guest):
    names = {rounds: name for name, rounds in chaskey.ROUNDS.items()}
    cases = [
        Case(Request("hash", names[rounds], message, chaskey.SIZE, key), tag, slice(len(tag)))
        for rounds, key, message, tag in vectors("chaskey", "rounds", "key", "message", "tag")
    ]
    await assert_cases(guest, cases)


@everywhere
async def test_gimli(guest):
    cases = []
    for message, digest in vectors("gimli-hash", "message", "digest"):
        cases += on_each_driver(guest, BY_NAME["gimli-256"], message, digest)
    fields = "key", "nonce", "ad", "plaintext", "ciphertext", "tag"
    for key, nonce, ad, plaintext, ciphertext, tag in vectors("gimli-aead", *fields):
        cases += on_each_driver(
            guest, GIMLI, ad + plaintext, ad + ciphertext + tag, key=key, iv=nonce, ad_size=len(ad)
        )
    await assert_cases(guest, cases)


@everywhere
async def test_cryptmt3(guest):
    """The long streams are all over the limit."""
    algorithm, cases = BY_NAME["cryptmt3"], []
    for key, iv, start, keystream in vectors("cryptmt3", "key", "iv", "offset", "keystream"):
        end = start + len(keystream)
        if len(iv) == algorithm.iv_size and end < REFUSED_SIZE:
            cases += [
                Case(
                    Request("skcipher", driver, bytes(end), end, key, iv),
                    keystream,
                    slice(start, end),
                )
                for driver in algorithm.drivers(guest)
            ]
    await assert_cases(guest, cases)


@everywhere
async def test_mysterion(guest):
    cases, fields = [], ("key", "plaintext", "ciphertext")
    for key, plaintext, ciphertext in vectors("mysterion", *fields):
        cases += on_each_driver(guest, MYSTERION, plaintext, ciphertext, key=key)
        # Enough copies to reach the code for many blocks
        cases += on_each_driver(guest, MYSTERION_ECB, plaintext * 33, ciphertext * 33, key=key)
    for key, first, last, count in vectors("mysterion", *fields, "iterations", group="iterated"):
        # On zeros, CBC encrypts its IV over and over.
        request = Request("skcipher", "cbc(mysterion)", bytes(16 * count), 16 * count, key, first)
        cases.append(Case(request, last, slice(-16, None)))
    await assert_cases(guest, cases)
