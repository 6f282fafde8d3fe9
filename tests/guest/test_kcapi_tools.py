# SPDX-License-Identifier: GPL-2.0-only
"""The stock kcapi-enc and kcapi-dgst, against the models."""

from guest.algorithms import AEADS, HASHES, MYSTRIUM, OTHER_SPELLINGS, STREAMS, each
from guest.machines import EACH_ARCH, LOADABLE, on
from guest.samples import IV, KEY, message

LENGTH = 8333


@on(LOADABLE, quick=EACH_ARCH)
@each([MYSTRIUM, *OTHER_SPELLINGS, *STREAMS])
async def test_kcapi_enc(guest, algorithm):
    request, ciphertext, _ = algorithm.case(algorithm.name, LENGTH)
    options = f"-q -c '{algorithm}' --iv {request.iv.hex()} --keyfd 3"
    result = await guest.run(
        f"""
        kcapi-enc -e {options} -i message -o out/ciphertext 3<key
        kcapi-enc -d --nounpad {options} -i out/ciphertext -o out/plaintext 3<key
        """,
        {"key": request.key, "message": request.input},
    )
    assert result.bytes("ciphertext") == ciphertext
    assert result.bytes("plaintext") == request.input


@on(LOADABLE, quick=EACH_ARCH)
@each(AEADS)
async def test_kcapi_enc_with_a_tag(guest, algorithm):
    """kcapi-enc writes the associated data first."""
    nonce, ad = IV[: algorithm.iv_size], bytes([1, 2])
    sealed = algorithm.model(KEY, nonce, ad, message(LENGTH))
    ciphertext, tag = sealed[:LENGTH], sealed[LENGTH:]
    options = f"-c '{algorithm}' --iv {nonce.hex()} --keyfd 3"
    result = await guest.run(
        f"""
        kcapi-enc -e {options} --aad 0102 --taglen 16 -i message -o out/sealed 3<key
        kcapi-enc -d {options} --aad 0102 --tag {tag.hex()} -i ciphertext -o out/plaintext 3<key
        fails 182 kcapi-enc -d {options} --aad 0103 --tag {tag.hex()} \\
            -i ciphertext -o out/forged 3<key
        """,
        {"key": KEY, "message": message(LENGTH), "ciphertext": ciphertext},
    )
    assert result.bytes("sealed") == ad + sealed
    assert result.bytes("plaintext") == ad + message(LENGTH)
    assert message(16) not in result.bytes("forged")


@on(LOADABLE, quick=EACH_ARCH)
@each(HASHES)
async def test_kcapi_dgst(guest, algorithm):
    request, digest, _ = algorithm.case(algorithm.name, LENGTH)
    keyfd = "--keyfd 3" if request.key else ""
    result = await guest.run(
        f"kcapi-dgst -c {algorithm} {keyfd} -i message --hex 3<key >out/digest",
        {"key": request.key or b"", "message": request.input},
    )
    assert result.text("digest").strip() == digest.hex()
