# SPDX-License-Identifier: GPL-2.0-only
"""A stream never repeats keystream when AF_ALG or libkcapi cuts a message."""

from guest.afalg import assert_cases, assert_refused
from guest.algorithms import REFUSED_SIZE, STREAMS, each
from guest.machines import EACH_ARCH, STOCK, on
from guest.samples import KEY, message


@on(STOCK, quick=EACH_ARCH)
@each(STREAMS)
async def test_the_longest_message(guest, algorithm):
    cases = [algorithm.case(driver, REFUSED_SIZE - 1) for driver in algorithm.drivers(guest)]
    await assert_cases(guest, cases + [case.backwards() for case in cases])


@on(STOCK, quick=EACH_ARCH)
@each(STREAMS)
async def test_longer_messages_are_refused(guest, algorithm):
    cases = [
        case.but("read: EMSGSIZE", input=message(length), output_size=length, flags=flags)
        for case in map(algorithm.case, algorithm.drivers(guest))
        for length in (REFUSED_SIZE, 65536)
        for flags in ("", "d")
    ]
    await assert_refused(guest, cases)


# Later kernels flag the cut; see test_cut_requests.
@on([guest for guest in STOCK if guest.target.kernel == "6.1"])
@each(STREAMS)
async def test_an_unflagged_cut_gets_new_keystream(guest, algorithm):
    size = 500
    cases = [algorithm.case(driver) for driver in algorithm.drivers(guest)]
    key, iv, pieces = cases[0].request.key, cases[0].request.iv, []
    for _ in range(3):
        keystream = algorithm.model(key, iv, bytes(size + len(iv)))
        pieces.append(keystream[:size])
        iv = keystream[size:]
    assert len(set(pieces)) == 3
    cut = {"input": bytes(3 * size), "output_size": 3 * size, "flags": "s"}
    shape = ",".join([f"{size}@0"] * 3)
    await assert_cases(
        guest, [case.but(b"".join(pieces), destination=shape, **cut) for case in cases]
    )


@on(STOCK, quick=EACH_ARCH)
@each(STREAMS)
async def test_200_kb_fail_through_libkcapi(guest, algorithm):
    """The message is all zeros, so any keystream would show in the output."""
    iv = bytes(algorithm.iv_size)
    encrypt = f"kcapi-enc -e -c {algorithm} --iv {iv.hex()} --keyfd 3"
    result = await guest.run(
        f"""
        head -c 1000 zeros | kcapi_encrypt {algorithm} >out/short
        errors kcapi_encrypt {algorithm} <zeros >out/call.error
        mv out/stdout out/call
        errors {encrypt} -i zeros -o out/file 3<key >out/file.error
        {{ cat zeros || true; }} | errors {encrypt} 3<key >out/pipe.error
        mv out/stdout out/pipe
        """,
        {"key": KEY, "zeros": bytes(200_000)},
    )
    assert result.bytes("short") == algorithm.model(bytes(32), iv, bytes(1000))
    assert "kcapi_cipher_encrypt: Message too long" in result.text("call.error")
    for way in ("call", "file", "pipe"):
        assert not any(result.bytes(way)), way
