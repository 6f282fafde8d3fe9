# SPDX-License-Identifier: GPL-2.0-only
"""Every driver through AF_ALG, against the models."""

from random import Random

from guest.afalg import PAGE, assert_cases, assert_refused, check_replies, encode, random_shape
from guest.algorithms import AEADS, CIPHERS, HASHES, MYSTERION_ECB, MYSTRIUM, STREAMS, each
from guest.machines import AMD64, ARMHF, LOADABLE, STOCK, on
from guest.samples import message

KEYED = [algorithm for algorithm in CIPHERS + HASHES if algorithm.key_sizes]


def samples(guest, algorithm, lengths):
    """Return a case for each driver, length and direction."""
    return [
        case
        for driver in algorithm.drivers(guest)
        for length in lengths
        for case in algorithm.both_ways(algorithm.case(driver, length))
    ]


def layouts(case):
    """Yield the case with its source and destination in several shapes."""
    before, after = len(case.request.input), case.request.output_size
    longer, in_place = max(before, after), case.request.flags + "i"
    random = Random(before)
    yield case
    yield case.but(source=f"{before}@1", destination=f"{after}@{-after % PAGE}")
    yield case.but(source=f"{longer}@3", flags=in_place)
    yield case.but(destination=random_shape(random, after))
    yield case.but(source=random_shape(random, before))
    yield case.but(source=random_shape(random, before), destination=random_shape(random, after))
    yield case.but(source=random_shape(random, longer), flags=in_place)


@on(STOCK, quick=ARMHF)
@each(CIPHERS)
async def test_scatterlist_shapes(guest, algorithm):
    cases = samples(guest, algorithm, algorithm.lengths)
    await assert_cases(guest, [layout for case in cases for layout in layouts(case)])


@on(STOCK, quick=AMD64)
@each(HASHES)
async def test_hashes_take_any_pieces_and_can_be_copied(guest, algorithm):
    """The kernel copies a running hash by export and import."""
    random = Random(algorithm.name)
    cases = samples(guest, algorithm, algorithm.lengths)
    cases += [
        case.but(source=random_shape(random, len(case.request.input)), flags=flags)
        for case in cases
        for flags in ("", "m", "c", "cm")
    ]
    await assert_cases(guest, cases)


@on(LOADABLE)
async def test_every_key_length(guest):
    cases = [
        algorithm.case(driver, key_size=size)
        for algorithm in CIPHERS + HASHES
        for driver in algorithm.drivers(guest)
        for size in algorithm.key_sizes or [None]
    ]
    await assert_cases(guest, cases)


@on([guest for guest in STOCK if guest.target.arch == "armhf"])
async def test_highmem(guest):
    cases = [
        case.but(flags=f"{case.request.flags}f", source=shape, destination=shape)
        for algorithm in CIPHERS
        for case in samples(guest, algorithm, [4096])
        for shape in ("4112@0", "1000@4000,3112@7")  # with room for a tag
    ]
    result = await guest.run(
        """
        awk '/^Node/ { zone = $4 } zone == "HighMem" && /start_pfn/ { print $2 }' \
            /proc/zoneinfo >out/first_frame
        afalg <requests >out/replies 2>out/frames
        """,
        {"requests": encode(cases)},
    )
    assert min(map(int, result.text("frames").split())) >= int(result.text("first_frame"))
    check_replies(cases, result.bytes("replies"))


@on(STOCK)
async def test_wrong_or_missing_key(guest):
    cases = []
    for algorithm in KEYED:
        sizes = algorithm.key_sizes
        wrong = {0, 16, 24, 32, 64, 128, sizes[0] - 1, sizes[-1] + 1, sizes[-1] + 16} - {*sizes}
        for case in map(algorithm.case, algorithm.drivers(guest)):
            cases += [case.but("setkey: EINVAL", key=message(size)) for size in wrong]
            cases.append(case.but("send: ENOKEY", key=None))
    await assert_refused(guest, cases)


@on(STOCK)
async def test_wrong_message_lengths(guest):
    cases = [
        case.but("read: EINVAL", input=message(length), output_size=length)
        for algorithm, lengths in ((MYSTRIUM, (1, 64, 127, 128)), (MYSTERION_ECB, (1, 15)))
        for case in samples(guest, algorithm, [512])
        for length in lengths
    ]
    await assert_refused(guest, cases)


# Linux 6.1 does not tell the cipher of a cut.
@on([guest for guest in STOCK if guest.target.kernel != "6.1"])
async def test_cut_requests(guest):
    cases = [
        case.but("read: EMSGSIZE", output_size=size, flags=case.request.flags + more)
        for algorithm in (MYSTRIUM, *STREAMS)
        for case in samples(guest, algorithm, [1024])
        for size, more in ((512, ""), (1024, "m"))
    ]
    await assert_refused(guest, cases)


@on(STOCK)
@each(AEADS)
async def test_only_whole_tags_are_taken(guest, algorithm):
    cases = [
        case.but(None if size == 16 else "setauthsize: EINVAL", tag_size=size)
        for case in samples(guest, algorithm, [100])
        for size in (0, 4, 8, 12, 15, 16, 17, 32)
    ]
    await assert_cases(guest, cases)


def flip(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


@on(STOCK)
@each(AEADS)
async def test_a_forged_message_leaves_no_plaintext(guest, algorithm):
    cases = []
    for driver in algorithm.drivers(guest):
        for length in (33, 4097):
            genuine = algorithm.case(driver, length).backwards()
            sealed, refused = genuine.request.input, genuine.but("read: EBADMSG")
            # The associated data, the ciphertext and both ends of the tag
            forged = [refused.but(input=flip(sealed, index)) for index in (0, -17, -16, -1)]
            forged.append(refused.but(iv=flip(genuine.request.iv, 0)))
            cases += [layout for case in forged for layout in layouts(case)]
    for case, destination in zip(cases, await assert_cases(guest, cases), strict=True):
        plaintext = message(len(destination))
        for start in range(case.request.ad_size, len(plaintext) - 3):
            assert destination[start : start + 4] != plaintext[start : start + 4], case.request
