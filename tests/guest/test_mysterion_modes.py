# SPDX-License-Identifier: GPL-2.0-only
"""Mysterion inside the kernel's own modes."""

import re

from guest.afalg import Case, Request, assert_cases, check_replies, encode
from guest.algorithms import MYSTERION_ECB
from guest.machines import LOADABLE, STOCK, on
from guest.samples import IV, KEY, message, xor
from model.mysterion import encrypt

BLOCK = 16
SECTOR = 512
DATA_OFFSET = 1024  # in sectors
CIPHER_KEY, TWEAK_KEY = KEY[:BLOCK], KEY[BLOCK:]


def blocks(data, size=BLOCK):
    return [data[start : start + size] for start in range(0, len(data), size)]


def double(block, byte_order):
    number = int.from_bytes(block, byte_order)
    return (number << 1 ^ (number >> 127) * (2**128 + 0x87)).to_bytes(BLOCK, byte_order)


def cbc(iv, data):
    chain = [iv]
    for block in blocks(data):
        chain.append(encrypt(CIPHER_KEY, xor(chain[-1], block)))
    return b"".join(chain[1:])


def ctr(iv, data):
    first = int.from_bytes(iv, "big")
    counters = b"".join((first + n).to_bytes(BLOCK, "big") for n in range(len(blocks(data))))
    return xor(data, encrypt(CIPHER_KEY, counters)[: len(data)])


def cmac(data):
    subkey = double(encrypt(CIPHER_KEY, bytes(BLOCK)), "big")
    if not data or len(data) % BLOCK:
        data += b"\x80" + bytes(-(len(data) + 1) % BLOCK)
        subkey = double(subkey, "big")
    return cbc(bytes(BLOCK), data[:-BLOCK] + xor(data[-BLOCK:], subkey))[-BLOCK:]


def xts(sector_number, sector):
    tweaks = encrypt(TWEAK_KEY, sector_number.to_bytes(BLOCK, "little"))
    while len(tweaks) < len(sector):
        tweaks += double(tweaks[-BLOCK:], "little")
    return xor(tweaks, encrypt(CIPHER_KEY, xor(tweaks, sector)))


def both_ways(mode, length):
    iv, data = IV[:BLOCK], message(length)
    request = Request("skcipher", f"{mode.__name__}(mysterion)", data, length, CIPHER_KEY, iv)
    case = Case(request, mode(iv, data))
    return [case, case.backwards()]


@on(STOCK)
async def test_cmac_and_ctr(guest):
    """CMAC asks for the bare name, and so must load the module by that alias."""
    cases = [
        Case(Request("hash", "cmac(mysterion)", data, BLOCK, CIPHER_KEY), cmac(data))
        for data in map(message, (0, 15, 16, 17, 160))
    ]
    cases += [case for length in (1, 16, 333) for case in both_ways(ctr, length)]
    await assert_cases(guest, cases, first="unload")


@on(LOADABLE, quick=STOCK)
async def test_xts_volume_gets_the_fastest_ecb_even_after_cbc(guest):
    cases, plaintext = both_ways(cbc, 160), message(8 * SECTOR)
    result = await guest.run(
        f"""
        unload
        afalg <requests >out/replies
        luks_format -c mysterion-xts-plain64 -s 256 --volume-key-file key \
            --offset {DATA_OFFSET} --sector-size {SECTOR} /dev/vda
        cryptsetup open -d passphrase /dev/vda volume
        cp /proc/crypto out
        dd if=plaintext of=/dev/mapper/volume bs=4k oflag=direct conv=fsync
        dd if=/dev/mapper/volume of=out/plaintext bs=4k count=1 iflag=direct
        dd if=/dev/vda of=out/raw bs=4k count=1 iflag=direct,skip_bytes skip={DATA_OFFSET * SECTOR}
        """,
        {"requests": encode(cases), "key": KEY, "plaintext": plaintext},
    )
    check_replies(cases, result.bytes("replies"))
    inner = re.findall(r"driver +: xts\((.*mysterion.*)\)", result.text("crypto"))
    assert inner == MYSTERION_ECB.drivers(guest)[:1]
    sectors = enumerate(blocks(plaintext, SECTOR))
    assert result.bytes("raw") == b"".join(xts(number, sector) for number, sector in sectors)
    assert result.bytes("plaintext") == plaintext
