# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium through AF_ALG, against the model."""

from functools import cache
from itertools import pairwise
from random import Random

import pytest

from guest.machines import LOADABLE, STOCK, on, on_each_implementation
from guest.samples import IV, KEY, NAMES, afalg, message
from model import mystrium

PAGE = 4096
UNTOUCHED = b"\xa5"  # what afalg.c fills the destination with
LENGTHS = [129, 130, 191, 192, 193, 512, 1000, 2176, 4095, 4096, 4097, 4224, 8333, 65536, 70001]

both_directions = pytest.mark.parametrize("direction", ["encrypt", "decrypt"])
DIRECTION_FLAGS = {"encrypt": "", "decrypt": "-d"}


@cache
def model(direction, length, key=KEY):
    return getattr(mystrium, direction)(key, IV, message(length))


def random_shape(random, length):
    """Cut length bytes anywhere and within T and U, and put some pieces across page ends."""
    cuts = {0, length, *random.sample(range(length), 4), *random.sample(range(130), 3)}
    return ",".join(
        f"{end - start}@{random.choice([0, random.randrange(PAGE), PAGE - random.randint(1, 64)])}"
        for start, end in pairwise(sorted(cuts))
    )


def layouts(length):
    """Yield the flags, the source and the destination of several requests."""
    random = Random(length)
    yield "", f"{length}@0", f"{length}@0"
    yield "", f"{length}@1", f"{length}@{-length % PAGE}"
    yield "-i", f"{length}@3", ""
    yield "", f"{length}@0", random_shape(random, length)
    yield "", random_shape(random, length), f"{length}@0"
    yield "", random_shape(random, length), random_shape(random, length)
    yield "-i", random_shape(random, length), ""


async def assert_requests_match(guest, requests):
    """Run pairs of a command and the bytes that it must print."""
    script = "\n".join(f"{command} >>out/all" for command, _ in requests)
    longest = max(len(expected) for _, expected in requests)
    result = await guest.run(script, {"message": message(longest)})
    rest = result.bytes("all")
    for command, expected in requests:
        assert rest[: len(expected)] == expected, command
        rest = rest[len(expected) :]
    assert not rest


@on_each_implementation(STOCK)
@both_directions
async def test_scatterlist_shapes(guest, implementation, direction):
    driver, flag = f"mystrium-{implementation}", DIRECTION_FLAGS[direction]
    requests = [
        (afalg(driver, source, destination, flags=f"{flag} {flags}"), model(direction, length))
        for length in LENGTHS
        for flags, source, destination in layouts(length)
    ]
    await assert_requests_match(guest, requests)


@on_each_implementation(LOADABLE)
async def test_every_key_length(guest, implementation):
    keys = [Random(length).randbytes(length) for length in mystrium.KEY_SIZES]
    requests = [
        (afalg(f"mystrium-{implementation}", "300@0", "300@0", key=key), model("encrypt", 300, key))
        for key in keys
    ]
    await assert_requests_match(guest, requests)


@on_each_implementation([guest for guest in STOCK if guest.target.arch == "armhf"])
@pytest.mark.parametrize("shape", ["4096@0", "1000@4000,3096@7"], ids=["page", "pieces"])
async def test_highmem(guest, implementation, shape):
    command = afalg(f"mystrium-{implementation}", shape, shape, flags="-f")
    result = await guest.run(
        f"""
        awk '/^Node/ {{ zone = $4 }} zone == "HighMem" && /start_pfn/ {{ print $2 }}' \
            /proc/zoneinfo >out/first_frame
        {command} >out/ciphertext 2>out/frames
        """,
        {"message": message(4096)},
    )
    assert min(map(int, result.text("frames").split())) >= int(result.text("first_frame"))
    assert result.bytes("ciphertext") == model("encrypt", 4096)


@on_each_implementation(STOCK)
async def test_bad_key_lengths(guest, implementation):
    commands = [
        afalg(f"mystrium-{implementation}", "512@0", "512@0", key=bytes(length))
        for length in (0, 16, 31, 64, 128)
    ]
    script = "\n".join(f"errors {command} >>out/errors" for command in commands)
    result = await guest.run(script, {"message": message(512)})
    assert result.text("errors") == "afalg: setkey: Invalid argument\n" * len(commands)


async def assert_refused(guest, commands, error):
    script = "\n".join(
        f"errors {command} >>out/errors; cat out/stdout >>out/destinations" for command in commands
    )
    result = await guest.run(script, {"message": message(1024)})
    assert result.text("errors") == f"afalg: crypt: {error}\n" * len(commands)
    assert set(result.bytes("destinations")) == set(UNTOUCHED)


@on_each_implementation(STOCK)
async def test_short_messages(guest, implementation):
    commands = [
        afalg(f"mystrium-{implementation}", f"{length}@0", f"{length}@0", flags=flag)
        for length in (1, 64, 127, 128)
        for flag in DIRECTION_FLAGS.values()
    ]
    await assert_refused(guest, commands, "Invalid argument")


# Linux 6.1 does not tell the cipher of a cut.
@on_each_implementation([guest for guest in STOCK if guest.target.kernel != "6.1"])
async def test_cut_requests(guest, implementation):
    commands = [
        afalg(f"mystrium-{implementation}", "1024@0", destination, flags=f"{flag} {more}")
        for destination, more in (("512@0", ""), ("1024@0", "-m"))
        for flag in DIRECTION_FLAGS.values()
    ]
    await assert_refused(guest, commands, "Message too long")


@on(LOADABLE)
@pytest.mark.parametrize("name", NAMES)
async def test_kcapi_enc(guest, name):
    options = f"-q -c '{name}' --iv {IV.hex()} --keyfd 3"
    result = await guest.run(
        f"""
        kcapi-enc -e {options} -i message -o out/ciphertext 3<key
        kcapi-enc -d --nounpad {options} -i out/ciphertext -o out/plaintext 3<key
        """,
        {"key": KEY, "message": message(8333)},
    )
    assert result.bytes("ciphertext") == model("encrypt", 8333)
    assert result.bytes("plaintext") == message(8333)
